package child

import (
	"errors"
	"strings"
)

// isBatchFile reports whether Windows runs the file through cmd.exe, as it does npx.
func isBatchFile(path string) bool {
	path = strings.ToLower(path)
	return strings.HasSuffix(path, ".cmd") || strings.HasSuffix(path, ".bat")
}

// batchCommandLine returns the command line that runs a batch file with exactly these arguments. Go quotes for the C
// runtime, whose \" would end a quotation in cmd.exe and let the rest of the argument run as a command.
func batchCommandLine(path string, args []string) (string, error) {
	words := []string{quoteForBatch(path)}
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n\x00") {
			return "", errors.New("a .cmd file cannot take an argument with a line break")
		}
		if arg == "" || strings.ContainsFunc(arg, needsQuotes) {
			arg = quoteForBatch(arg)
		}
		words = append(words, arg)
	}
	return `cmd.exe /e:on /v:off /d /s /c "` + strings.Join(words, " ") + `"`, nil
}

func needsQuotes(r rune) bool {
	plain := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune(`-_./:@\`, r)
	return !plain
}

func quoteForBatch(arg string) string {
	var quoted strings.Builder
	backslashes := 0
	quoted.WriteByte('"')
	for _, r := range arg {
		switch r {
		case '"':
			// Doubled, a quote leaves both cmd.exe and the C runtime inside the quotation.
			quoted.WriteString(strings.Repeat(`\`, backslashes) + `""`)
		case '%':
			// Nothing escapes a percent sign; an empty expansion after it keeps it from naming a variable.
			quoted.WriteString(`%%cd:~,%`)
		default:
			quoted.WriteRune(r)
		}
		if backslashes++; r != '\\' {
			backslashes = 0
		}
	}
	quoted.WriteString(strings.Repeat(`\`, backslashes) + `"`)
	return quoted.String()
}
