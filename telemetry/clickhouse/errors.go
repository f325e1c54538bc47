package clickhouse

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"
)

// action is what the store was doing, and the privileges that it takes.
type action struct {
	verb, grants string
}

var (
	opening   = action{"open", "SELECT"}
	creating  = action{"set up", "CREATE DATABASE, CREATE TABLE, CREATE VIEW, SELECT"}
	retaining = action{"change the retention of", "ALTER TTL, ALTER MATERIALIZE TTL"}
	extending = action{"add shortcuts to", "ALTER SETTINGS, ALTER ADD PROJECTION, ALTER ADD COLUMN"}
	writing   = action{"write to", "INSERT"}
	keeping   = action{"keep a certificate in", "SELECT, INSERT"}
	reading   = action{"read", "SELECT"}
	expiring  = action{"expire runs in", "SELECT, INSERT, ALTER DELETE"}
)

// ClickHouse's error codes.
const (
	codeBadArguments     = 36
	codeUnknownSetting   = 115
	codeReadOnly         = 164
	codeUnknownUser      = 192
	codeWrongPassword    = 193
	codePasswordRequired = 194
	codeProhibited       = 392
	codeAccessDenied     = 497
	codeNotAuthenticated = 516
)

func codeOf(err error) int32 {
	if exception, ok := errors.AsType[*ch.Exception](err); ok {
		return exception.Code
	}
	return 0
}

// explain says what failed and what to do. It keeps only the text of a driver's error, which may hold the password.
func (s *server) explain(doing action, err error) error {
	if err == nil {
		return nil
	}
	for _, ended := range []error{context.Canceled, context.DeadlineExceeded} {
		if _, dialing := errors.AsType[*net.OpError](err); errors.Is(err, ended) && !dialing {
			return fmt.Errorf("%s %s: %w", doing.verb, s.address(), ended)
		}
	}
	return fmt.Errorf("%s %s: %s", doing.verb, s.address(), s.diagnose(doing, err))
}

func (s *server) diagnose(doing action, err error) string {
	user := cmp.Or(s.options.Auth.Username, "default")
	switch codeOf(err) {
	case codeNotAuthenticated, codeUnknownUser, codeWrongPassword, codePasswordRequired:
		return fmt.Sprintf("ClickHouse refused the password of user %q, or has no such user; check both in the store's URL", user)
	case codeReadOnly:
		if doing == reading || doing == opening {
			return fmt.Sprintf("user %q may not change a query's settings; give its profile readonly = 2, not 1", user)
		}
		return fmt.Sprintf("user %q is read-only; use one that has %s on %s.*", user, doing.grants, s.database)
	case codeProhibited:
		return s.cause(err) + "; where ON CLUSTER is turned off, list the servers under cluster.nodes in the configuration"
	case codeAccessDenied:
		advice := fmt.Sprintf("GRANT %s ON `%s`.* TO `%s`", doing.grants, s.database, user)
		if doing == creating {
			advice = "open the store once as a user who may create it, or " + advice +
				" and any TABLE ENGINE that the server asks for"
		}
		return fmt.Sprintf("user %q lacks a privilege; %s (%s)", user, advice, s.cause(err))
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return s.cause(err) + "; name the server's authority with ?ca_file=FILE in the store's URL"
	}
	if _, unreachable := errors.AsType[net.Error](err); unreachable || errors.Is(err, io.EOF) ||
		doing == opening && codeOf(err) == 0 {
		return s.cause(err) + "; check that ClickHouse is running there, and that the port suits the URL " +
			"(usually 9000 for clickhouse://, 9440 with secure=true, 8123 for http://, 8443 for https://)"
	}
	return s.cause(err)
}

// cause is the gist of an error, without the request's URL or the statement, which are long.
func (s *server) cause(err error) string {
	const longest = 400
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if exception, ok := errors.AsType[*ch.Exception](err); ok {
		err = exception
	}
	text := strings.Join(strings.Fields(conceal(err.Error(), s.options.Auth.Password)), " ")
	if len(text) > longest {
		return strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return text
}

func conceal(text, password string) string {
	if password == "" {
		return text
	}
	inURL := strings.TrimPrefix(url.UserPassword("", password).String(), ":")
	return strings.NewReplacer(password, "***", inURL, "***", url.QueryEscape(password), "***").Replace(text)
}
