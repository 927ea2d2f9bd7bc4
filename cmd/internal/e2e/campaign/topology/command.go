package topology

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
)

// Shell runs commands on one machine: ums on a profile, or umsd on a data directory.
type Shell struct {
	world   *World
	log     *os.File
	command func(args ...string) *exec.Cmd

	mu      sync.Mutex // guards running
	running map[*Command]bool
}

// Command is one that has been started.
type Command struct {
	Stdin  io.WriteCloser
	Stdout *bufio.Reader

	shell   *Shell
	process *exec.Cmd
	stderr  bytes.Buffer
	release func() bool
}

// Start starts a command, which must be waited for. It is killed if the campaign ends.
func (s *Shell) Start(args ...string) (*Command, error) {
	c := &Command{shell: s, process: s.command(args...)}
	c.process.Stderr = io.MultiWriter(s.log, &c.stderr)
	stdin, err := c.process.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := c.process.StdoutPipe()
	if err == nil {
		err = c.process.Start()
	}
	if err != nil {
		return nil, err
	}
	c.Stdin, c.Stdout, c.release = stdin, bufio.NewReader(stdout), context.AfterFunc(s.world.ctx, c.kill)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[c] = true
	return c, nil
}

func (c *Command) kill() { _ = c.process.Process.Kill() } // It may have ended.

// Wait ends the command's input, drops the rest of its output, and says how it ended.
// A panic or wrong usage also fails the campaign, since no fault excuses those.
func (c *Command) Wait() error {
	c.Stdin.Close()
	_, unread := io.Copy(io.Discard, c.Stdout)
	err := errors.Join(c.process.Wait(), unread)
	c.release()
	s := c.shell
	s.world.charge(Commands, c.process.ProcessState)
	s.mu.Lock()
	delete(s.running, c)
	s.mu.Unlock()
	if err != nil {
		said := c.stderr.String()
		err = fmt.Errorf("%.200s: %w: %s", strings.Join(c.process.Args[2:], " "), err, strings.TrimSpace(said[max(0, len(said)-1000):]))
	}
	if c.process.ProcessState.ExitCode() > 1 {
		s.world.Fail(err)
	}
	return err
}

// KillAll is kill -9 for the commands that this shell has started.
func (s *Shell) KillAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.running {
		c.kill()
	}
}

// Stream runs a command, and hands its output to read. One that outlasts the
// world's patience fails the campaign.
func (s *Shell) Stream(input string, read func(io.Reader) error, args ...string) error {
	c, err := s.Start(args...)
	if err != nil {
		return err
	}
	defer s.world.Bound(fmt.Sprintf("%.200s", strings.Join(c.process.Args[2:], " ")))()
	go func() {
		defer c.Stdin.Close()
		_, _ = io.WriteString(c.Stdin, input) // If it does not read, its exit says why.
	}()
	err = read(c.Stdout)
	return errors.Join(c.Wait(), err)
}

// Run returns a command's output.
func (s *Shell) Run(args ...string) (string, error) {
	var output strings.Builder
	err := s.Stream("", func(r io.Reader) error { _, err := io.Copy(&output, r); return err }, args...)
	return output.String(), err
}

// Each runs a command with --json, and calls visit for each line as it comes.
func Each[T any](s *Shell, visit func(T) error, args ...string) error {
	return s.Stream("", func(r io.Reader) error {
		for lines := json.NewDecoder(r); lines.More(); {
			var line T
			if err := lines.Decode(&line); err != nil {
				return err
			}
			if err := visit(line); err != nil {
				return err
			}
		}
		return nil
	}, append(args, "--json")...)
}

// Ask is Each for a command that prints one line.
func Ask[T any](s *Shell, args ...string) (answer T, err error) {
	err = Each(s, func(line T) error { answer = line; return nil }, args...)
	return answer, err
}
