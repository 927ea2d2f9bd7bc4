package rig

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"example.org/ums/internal/check"
)

// Transcript is output that can be read while it is being written.
type Transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (r *Transcript) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.Write(p)
}

func (r *Transcript) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.String()
}

// Process is a program that a test has started. It ends with the test at latest.
type Process struct {
	t              testing.TB
	Command        *exec.Cmd
	Stdout, Stderr Transcript
	Exited         chan struct{}
}

// Start runs a command, with no environment but its own.
func Start(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, Command: command, Exited: make(chan struct{})}
	command.Stdout, command.Stderr = &p.Stdout, &p.Stderr
	command.WaitDelay = Patience // A child that outlives a killed shell keeps its output open.
	if command.Env == nil {
		command.Env = []string{} // The user's own settings stay out.
	}
	check.OK(t, command.Start())
	go func() {
		defer close(p.Exited)
		_ = command.Wait() // The exit code is in ProcessState.
	}()
	t.Cleanup(p.Kill)
	return p
}

// Running reports whether it has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.Exited:
		return false
	default:
		return true
	}
}

// Ready waits for the line by which a command says that it is listening.
func (p *Process) Ready() *Process {
	p.t.Helper()
	said := func() bool { return strings.Contains("\n"+p.Stderr.String(), "\nready") }
	Await(p.t, p.Command.String()+" is ready", func() bool { return said() || !p.Running() })
	if !said() {
		p.t.Fatalf("%s ended before it was ready:\n%s", p.Command, &p.Stderr)
	}
	return p
}

// Exits waits for the process to end with a code, and returns its standard output.
func (p *Process) Exits(code int) string {
	p.t.Helper()
	select {
	case <-p.Exited:
	case <-time.After(Patience):
		p.t.Fatalf("%s hangs:\n%s%s", p.Command, &p.Stdout, &p.Stderr)
	}
	if got := p.Command.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("%s exited %d, want %d:\n%s%s", p.Command, got, code, &p.Stdout, &p.Stderr)
	}
	return p.Stdout.String()
}

// Fails waits for the process to end with a code, having said something on standard error.
func (p *Process) Fails(code int, says string) {
	p.t.Helper()
	p.Exits(code)
	WantContains(p.t, p.Stderr.String(), says)
}

// Signal sends it one.
func (p *Process) Signal(signal os.Signal) *Process {
	p.t.Helper()
	check.OK(p.t, p.Command.Process.Signal(signal))
	return p
}

// Stop requires a clean end on SIGTERM, and returns the standard output.
func (p *Process) Stop() string {
	p.t.Helper()
	return p.Signal(syscall.SIGTERM).Exits(0)
}

// Kill is kill -9.
func (p *Process) Kill() {
	_ = p.Command.Process.Kill() // It may have ended by itself.
	<-p.Exited
}

// Decode reads one JSON object from each whole line.
func Decode[T any](t testing.TB, output string) []T {
	t.Helper()
	var all []T
	for line := range strings.Lines(output[:strings.LastIndex(output, "\n")+1]) {
		var value T
		if err := json.Unmarshal([]byte(line), &value); err != nil {
			t.Fatalf("%v in %q", err, line)
		}
		all = append(all, value)
	}
	return all
}

// Only returns the one element that there must be.
func Only[T any](t testing.TB, all []T) T {
	t.Helper()
	if len(all) != 1 {
		t.Fatalf("want exactly one, got %+v", all)
	}
	return all[0]
}
