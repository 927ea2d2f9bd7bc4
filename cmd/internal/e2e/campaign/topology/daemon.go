package topology

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Daemon is a server or a bridge, through all of its restarts. If it ends by
// itself with no excuse, the campaign fails.
type Daemon struct {
	world   *World
	name    string
	role    Role
	log     *os.File
	command func() *exec.Cmd

	mu      sync.Mutex // guards what follows
	wanted  bool
	excused bool
	process *os.Process // nil while none runs
	ready   bool
	ended   *os.ProcessState // of the last process
}

func (d *Daemon) String() string { return d.name }

// Start returns once the daemon listens. It may be running already.
func (d *Daemon) Start() error {
	d.mu.Lock()
	d.wanted = true
	d.mu.Unlock()
	return d.world.Await(d.name+" is ready", 10*time.Millisecond, func() (string, error) {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.ready {
			return "", nil
		}
		return "it is starting", d.launch()
	})
}

// launch starts a process, if one is wanted and none runs. Its caller holds mu.
func (d *Daemon) launch() error {
	if !d.wanted || d.process != nil {
		return nil
	}
	command := d.command()
	stderr, err := command.StderrPipe()
	if err == nil {
		err = command.Start()
	}
	if err == nil {
		d.process = command.Process
		go d.attend(command, stderr)
	}
	return err
}

// attend copies a process's log, and sees to its end.
func (d *Daemon) attend(command *exec.Cmd, stderr io.Reader) {
	fmt.Fprintf(d.log, "== %s started\n", d.world.Stamp())
	for lines := bufio.NewReader(io.TeeReader(stderr, d.log)); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			break
		}
		if strings.HasPrefix(line, "ready") {
			d.mu.Lock()
			d.ready = true
			d.mu.Unlock()
		}
	}
	err := command.Wait()
	d.world.charge(d.role, command.ProcessState)
	fmt.Fprintf(d.log, "== %s ended: %v\n", d.world.Stamp(), err)

	d.mu.Lock()
	defer d.mu.Unlock()
	d.process, d.ready, d.ended = nil, false, command.ProcessState
	switch {
	case !d.wanted:
	case d.excused && command.ProcessState.ExitCode() == 1:
		time.AfterFunc(restartPause, d.restart)
	default:
		d.wanted = false
		d.world.Fail(fmt.Errorf("%s ended by itself (%s); see %s", d, command.ProcessState, d.log.Name()))
	}
}

const restartPause = 250 * time.Millisecond

func (d *Daemon) restart() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.world.Fail(d.launch())
}

// Excuse lets the daemon give up with an error until it is next killed, as it may
// over a failing disk. It is then restarted, as a service manager would do.
func (d *Daemon) Excuse() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.excused = true
}

// Kill is kill -9. It returns once the process has gone.
func (d *Daemon) Kill() {
	for gone := false; !gone; time.Sleep(time.Millisecond) {
		d.mu.Lock()
		d.wanted, d.excused = false, false
		if gone = d.process == nil; !gone {
			_ = d.process.Kill() // It may have ended since the last turn.
		}
		d.mu.Unlock()
	}
}

// Stop is SIGTERM, after which the daemon must end well.
func (d *Daemon) Stop() error {
	d.mu.Lock()
	d.wanted = false
	d.mu.Unlock()
	if err := d.signal(syscall.SIGTERM); err != nil {
		return err
	}
	return d.world.Await(d.name+" has stopped", 10*time.Millisecond, func() (string, error) {
		d.mu.Lock()
		defer d.mu.Unlock()
		switch {
		case d.process != nil:
			return "it runs", nil
		case !d.ended.Success():
			return "", fmt.Errorf("%s was told to stop, and ended badly (%s); see %s", d, d.ended, d.log.Name())
		}
		return "", nil
	})
}

// PID returns that of the process, which must be running.
func (d *Daemon) PID() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.process.Pid
}

// Pause stops the process where it is.
func (d *Daemon) Pause() error { return d.signal(syscall.SIGSTOP) }

// Resume undoes Pause.
func (d *Daemon) Resume() error { return d.signal(syscall.SIGCONT) }

func (d *Daemon) signal(signal os.Signal) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.process == nil {
		return nil
	}
	if err := d.process.Signal(signal); !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return nil
}
