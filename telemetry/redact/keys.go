package redact

import "strings"

// keyKind is what a key's name says of its value.
type keyKind int

const (
	noSecret keyKind = iota
	secret
	cookie // several pairs, with spaces between them
)

// keyTriggers are words of which every secret's key holds one.
const keyTriggers = "pass pwd secret token key auth cookie credential jwt otp cvv cvc phrase sig"

// Keys are compared by their letters alone, in lower case, so apiKey, API_KEY and x-api-key all end in "apikey".
var (
	secretEndings = endingsOf(`password passwd passphrase passcode pwd secret credential authorization auth
		jwt otp cvv cvc seedphrase recoveryphrase dbpass userpass adminpass rootpass smtppass mailpass sshpass
		apikey accesskey secretkey privatekey signingkey encryptionkey masterkey accountkey licensekey appkey
		applicationkey subscriptionkey sessionkey authkey clientkey servicekey rolekey adminkey sharedkey
		accesstokens apitokens refreshtokens`)
	// These may follow the ending: SecretString, secret_key_base, password_confirmation.
	keyTails = endingsOf("value string data base hash header confirmation confirm s")
	// These make a token a place in a list, a piece of a model's text, or a coin.
	plainTokens = endingsOf(`page next prev previous continuation continue pagination paging cursor sync delta
		resume start starting progress cancellation idempotency max min per input output stop eos bos pad unk first
		last from base quote buy sell native unexpected`)
	plainAuthorizations = endingsOf("prior payment return work travel")
)

// longestKey is as much of a key's end as can matter.
const longestKey = 48

func classify(key string) keyKind {
	key = key[max(len(key)-longestKey, 0):]
	if _, found := nextTrigger(key, 0); found == nil {
		return noSecret
	}
	letters := make([]byte, 0, longestKey)
	for _, c := range []byte(key) {
		if isLetter(c) {
			letters = append(letters, c|0x20)
		}
	}
	name := string(letters)
	if kind := classifyEnding(name); kind != noSecret {
		return kind
	}
	if tail := ending(name, keyTails); tail != "" && !strings.HasSuffix(name, "tokens") {
		return classifyEnding(strings.TrimSuffix(name, tail))
	}
	return noSecret
}

func classifyEnding(name string) keyKind {
	if strings.HasSuffix(name, "cookie") {
		return cookie
	}
	if before, isToken := strings.CutSuffix(name, "token"); isToken && ending(before, plainTokens) == "" {
		return secret
	}
	end := ending(name, secretEndings)
	if end == "" || strings.HasPrefix(end, "auth") && ending(strings.TrimSuffix(name, end), plainAuthorizations) != "" {
		return noSecret
	}
	return secret
}

// endings are words in lower case, by their last letter.
type endings ['z' - 'a' + 1][]string

func endingsOf(words string) *endings {
	var all endings
	for word := range strings.FieldsSeq(words) {
		same := &all[word[len(word)-1]-'a']
		*same = append(*same, word)
	}
	return &all
}

// ending returns the first of the words that name, which is letters in lower case, ends in.
func ending(name string, words *endings) string {
	if name == "" {
		return ""
	}
	for _, end := range words[name[len(name)-1]-'a'] {
		if strings.HasSuffix(name, end) {
			return end
		}
	}
	return ""
}

// isQuerySecret knows the names that are a secret's only in a URL.
func isQuerySecret(name string) bool {
	name = strings.ToLower(name)
	return name == "key" || name == "sig" || name == "pass" || strings.HasSuffix(name, "signature")
}

// schemeLength returns the length of the "Bearer " or the like that an HTTP credential starts with.
func schemeLength(value string) int {
	for _, scheme := range []string{"bearer ", "basic ", "token ", "apikey ", "bot ", "negotiate ", "ntlm ", "dpop "} {
		if hasPrefixFold(value, scheme) {
			return len(scheme)
		}
	}
	return 0
}
