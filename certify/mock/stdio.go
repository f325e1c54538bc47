package mock

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
)

// ServeStdio answers one client, a message a line and in their order, until its input or ctx ends.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	done := make(chan error, 1)
	go func() { done <- s.serveLines(ctx, bufio.NewReader(in), out) }() // a read cannot be interrupted
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return nil
	}
}

func (s *Server) serveLines(ctx context.Context, in *bufio.Reader, out io.Writer) error {
	session := s.sessions.Add(1)
	respond := func(r *request) answer {
		if r.method == methodInitialize {
			session = s.sessions.Add(1)
		}
		return s.respond(ctx, origin{session: strconv.FormatInt(session, 10)}, r)
	}
	for {
		line, err := readLine(in)
		var reply []byte
		if len(line) > maxMessage {
			reply = envelope(nil, tooLarge())
		} else if len(bytes.TrimSpace(line)) > 0 {
			reply = exchange(line, respond)
		}
		if reply != nil {
			if _, err := out.Write(append(reply, '\n')); err != nil {
				return fmt.Errorf("answering the client: %w", err)
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading from the client: %w", err)
		}
	}
}

// readLine keeps little more than maxMessage of a line.
func readLine(in *bufio.Reader) (line []byte, err error) {
	for {
		piece, err := in.ReadSlice('\n')
		if len(line) <= maxMessage {
			line = append(line, piece...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func tooLarge() answer {
	return failure(codeInvalidRequest, fmt.Sprintf("The message is larger than the mock's limit of %d MB", maxMessage>>20))
}
