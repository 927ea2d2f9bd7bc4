package e2e

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"example.org/ums/cmd/internal/e2e/rig"
)

// TestScripts runs testdata/*.txtar, in testscript's language and these words:
//
//	ums ARGS, umsd ARGS  run a program, which must exit 0, or after ! exactly 1
//	alice ARGS           ums on her profile; also bob, carol and phone
//	misuse WORD ARGS     one of those, which must exit 2
//	world [dns]          start a.example with alice and b.example with bob, as peers
//	                     or else strangers; $A and $B are their data directories
//	stop a, serve a      stop and restart one of them
//	drain a              wait until its queue is empty
//	keep NAME [REGEXP]   set a variable to standard output, or to a group in it
//	blank FILE BYTES     make a sparse file
//
// $ADDRESS is a free address, and $ESC the escape character.
func TestScripts(t *testing.T) {
	t.Parallel()
	words := map[string]func(*testscript.TestScript, bool, []string){
		"world": startWorld, "keep": keep, "blank": blank,
		"stop":   func(ts *testscript.TestScript, _ bool, args []string) { stageOf(ts).servers[args[0]].Stop() },
		"serve":  func(ts *testscript.TestScript, _ bool, args []string) { stageOf(ts).servers[args[0]].Serve() },
		"drain":  func(ts *testscript.TestScript, _ bool, args []string) { stageOf(ts).servers[args[0]].AwaitEmptyQueue() },
		"misuse": func(ts *testscript.TestScript, _ bool, args []string) { run(ts, 2, args[0], args[1:]) },
	}
	for _, name := range []string{"ums", "umsd", "alice", "bob", "carol", "phone"} {
		words[name] = func(ts *testscript.TestScript, fails bool, args []string) {
			run(ts, map[bool]int{true: 1}[fails], name, args)
		}
	}
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: words, Setup: func(env *testscript.Env) error {
		t := env.T().(testing.TB)
		env.Values[stageKey{}] = &stage{t: t}
		env.Setenv("ADDRESS", rig.FreeAddress(t))
		env.Setenv("ESC", "\x1b")
		return nil
	}})
}

// stage is what a script's words share.
type stage struct {
	t       testing.TB
	servers map[string]*rig.Server
}

type stageKey struct{}

func stageOf(ts *testscript.TestScript) *stage { return ts.Value(stageKey{}).(*stage) }

func run(ts *testscript.TestScript, want int, name string, args []string) {
	if name != "ums" && name != "umsd" {
		name, args = "ums", append([]string{"--profile", cmp.Or(ts.Getenv(name), name)}, args...)
	}
	got, err := 0, ts.Exec(rig.Program(stageOf(ts).t, name), args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	if ts.Check(err); got != want {
		ts.Fatalf("exited %d, want %d", got, want)
	}
}

func startWorld(ts *testscript.TestScript, _ bool, args []string) {
	s := stageOf(ts)
	create := rig.NewWorld
	if len(args) > 0 {
		create = newStrangers
	}
	w := create(s.t)
	s.servers = map[string]*rig.Server{"a": w.A, "b": w.B}
	for name, value := range map[string]string{"A": w.A.Dir, "B": w.B.Dir, "alice": w.Alice.Dir, "bob": w.Bob.Dir} {
		ts.Setenv(name, value)
	}
}

func keep(ts *testscript.TestScript, _ bool, args []string) {
	value := strings.TrimSpace(ts.ReadFile("stdout"))
	if len(args) > 1 {
		match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(value)
		if match == nil {
			ts.Fatalf("no match for %s in standard output", args[1])
		}
		value = match[len(match)-1]
	}
	ts.Setenv(args[0], value)
}

func blank(ts *testscript.TestScript, _ bool, args []string) {
	size, err := strconv.ParseInt(args[1], 0, 64)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), nil, 0o600))
	ts.Check(os.Truncate(ts.MkAbs(args[0]), size))
}
