package e2e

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
)

// transcript is output that can be read while it is being written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (r *transcript) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.Write(p)
}

func (r *transcript) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.String()
}

// process is a program that a test has started. It ends with the test at latest.
type process struct {
	t              testing.TB
	command        *exec.Cmd
	stdout, stderr transcript
	exited         chan struct{}
}

func start(t testing.TB, command *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, command: command, exited: make(chan struct{})}
	command.Stdout, command.Stderr = &p.stdout, &p.stderr
	if command.Env == nil {
		command.Env = []string{} // The user's own settings stay out.
	}
	must(t, command.Start())
	go func() {
		defer close(p.exited)
		_ = command.Wait() // The exit code is in ProcessState.
	}()
	t.Cleanup(p.kill)
	return p
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// ready waits for the line by which a command says that it is listening.
func (p *process) ready() *process {
	p.t.Helper()
	said := func() bool { return strings.Contains("\n"+p.stderr.String(), "\nready") }
	await(p.t, p.command.String()+" is ready", func() bool { return said() || !p.running() })
	if !said() {
		p.t.Fatalf("%s ended before it was ready:\n%s", p.command, &p.stderr)
	}
	return p
}

// exits waits for the process to end with a code, and returns its standard output.
func (p *process) exits(code int) string {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("%s hangs:\n%s%s", p.command, &p.stdout, &p.stderr)
	}
	if got := p.command.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("%s exited %d, want %d:\n%s%s", p.command, got, code, &p.stdout, &p.stderr)
	}
	return p.stdout.String()
}

func (p *process) signal(signal os.Signal) *process {
	p.t.Helper()
	must(p.t, p.command.Process.Signal(signal))
	return p
}

// stop requires a clean end on SIGTERM, and returns the standard output.
func (p *process) stop() string {
	p.t.Helper()
	return p.signal(syscall.SIGTERM).exits(0)
}

// kill is kill -9.
func (p *process) kill() {
	_ = p.command.Process.Kill() // It may have ended by itself.
	<-p.exited
}

// decode reads one JSON object from each whole line.
func decode[T any](t testing.TB, output string) []T {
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

func only[T any](t testing.TB, all []T) T {
	t.Helper()
	if len(all) != 1 {
		t.Fatalf("want exactly one, got %+v", all)
	}
	return all[0]
}
