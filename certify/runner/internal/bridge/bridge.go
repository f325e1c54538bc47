// Package bridge carries an agent's stdio to the runner, over loopback. The runner owns a trial's servers, so that it
// can verify their state after the agent has gone, and end them whatever the agent does.
package bridge

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"
)

// keyLength is that of rand.Text.
var keyLength = sync.OnceValue(func() int { return len(rand.Text()) })

// accepted is the one byte that tells a caller that its key was good.
const accepted = '+'

// Listener hands each connection to whoever holds its key.
type Listener struct {
	listener net.Listener
	takers   sync.Map // func(*net.TCPConn) by key
}

// Listen starts to accept connections.
func Listen() (*Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	l := &Listener{listener: listener}
	go l.accept()
	return l, nil
}

// Close stops the accepting.
func (l *Listener) Close() { _ = l.listener.Close() }

// Offer returns a ticket for Attach, which holds until it is withdrawn. Take must close each connection.
func (l *Listener) Offer(take func(*net.TCPConn)) (ticket string, withdraw func()) {
	key := rand.Text()
	l.takers.Store(key, take)
	return key + l.listener.Addr().String(), func() { l.takers.Delete(key) }
}

func (l *Listener) accept() {
	for {
		conn, err := l.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // out of files, which passes
			time.Sleep(50 * time.Millisecond)
		default:
			go l.admit(conn.(*net.TCPConn))
		}
	}
}

func (l *Listener) admit(conn *net.TCPConn) {
	key := make([]byte, keyLength())
	_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
	_, _ = io.ReadFull(conn, key) // part of a key is no key
	_ = conn.SetReadDeadline(time.Time{})
	take, known := l.takers.Load(string(key))
	if !known {
		_ = conn.Close()
		return
	}
	_, _ = conn.Write([]byte{accepted})
	take.(func(*net.TCPConn))(conn)
}

// errOver says that a ticket's trial has ended.
var errOver = errors.New("this entry belongs to a trial of mcpcert run that is over")

// Attach joins a client's streams to the server that a ticket names, until that server's output ends.
func Attach(ticket string, in io.Reader, out io.Writer) error {
	key, address := ticket[:min(keyLength(), len(ticket))], ticket[min(keyLength(), len(ticket)):]
	to, err := net.ResolveTCPAddr("tcp", address)
	if err != nil || !to.IP.IsLoopback() {
		return errors.New("the ticket is not one that mcpcert run gave")
	}
	conn, err := net.DialTCP("tcp", nil, to)
	if err != nil {
		return fmt.Errorf("%w: %w", errOver, err)
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, key)
	if _, err := conn.Read(make([]byte, 1)); err != nil {
		return errOver
	}
	go func() {
		_, _ = io.Copy(conn, in)
		_ = conn.CloseWrite()
	}()
	_, _ = io.Copy(out, conn) // either side may leave first
	return nil
}
