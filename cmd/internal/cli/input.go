package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text reads what an editor saved: UTF-8, or whatever its byte order mark says.
func Text(saved io.Reader) io.Reader {
	return transform.NewReader(saved, unicode.BOMOverride(transform.Nop))
}

// Stdin returns standard input, as a reader that a signal interrupts.
func (s *Shell) Stdin() io.Reader {
	if s.in == nil {
		r, w := io.Pipe()
		go func() {
			_, err := io.Copy(w, os.Stdin)
			w.CloseWithError(err)
		}()
		context.AfterFunc(s.ctx, func() { w.CloseWithError(s.ctx.Err()) })
		s.in = r
	}
	return s.in
}

// Interactive reports whether there is a person to ask.
func (s *Shell) Interactive() bool { return IsTerminal(os.Stdin) && IsTerminal(s.Err) }

// ReadSecret reads a link or a phrase from standard input: to its end or, from
// a terminal, until whole says that it is all there.
func (s *Shell) ReadSecret(prompt string, whole func(text string) bool) (string, error) {
	const limit = 64 << 10
	if !s.Interactive() {
		text, err := io.ReadAll(Text(io.LimitReader(s.Stdin(), limit)))
		return string(text), err
	}
	fmt.Fprint(s.Err, prompt+": ")
	for text := ""; ; {
		line, err := s.wait(readLine)
		if text += line + " "; err != nil || whole(text) || strings.TrimSpace(line) == "" {
			return text, err
		}
		fmt.Fprint(s.Err, "The rest: ")
	}
}

// Link returns an argument that is a link, or standard input in place of "-".
func (s *Shell) Link(arg string) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	return s.ReadSecret("Link", func(string) bool { return true })
}

// Confirm asks before something that cannot be undone.
func (s *Shell) Confirm(what string) error {
	if s.Yes {
		return nil
	}
	if !s.Interactive() {
		return Usagef("this would %s, which cannot be undone; add --yes to go ahead", what)
	}
	fmt.Fprintf(s.Err, "This will %s, and cannot be undone.\nGo ahead? [y/N] ", Line(what))
	answer, err := s.wait(readLine)
	if answer = strings.ToLower(strings.TrimSpace(answer)); err == nil && answer != "y" && answer != "yes" {
		return errors.New("nothing was done")
	}
	return err
}

// Password asks for a password, and does not show it.
func (s *Shell) Password(prompt string) (string, error) {
	fd := int(os.Stdin.Fd())
	before, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	fmt.Fprint(s.Err, prompt+": ")
	defer fmt.Fprintln(s.Err)
	password, err := s.wait(func() (string, error) {
		typed, err := term.ReadPassword(fd)
		return string(typed), err
	})
	return password, errors.Join(err, term.Restore(fd, before))
}

// readLine takes one line, which is all that a terminal gives to one read.
func readLine() (string, error) {
	line, err := bufio.NewReader(os.Stdin).ReadString('\n')
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return line, err
}

// wait lets a signal interrupt a prompt.
func (s *Shell) wait(read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-s.ctx.Done():
		return "", s.ctx.Err()
	}
}
