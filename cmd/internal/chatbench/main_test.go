package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// asProgram makes the test's binary run as chatbench.
const asProgram = "CHATBENCH_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	rig.Main(m)
}

// The second run finds the room and its past there, and the server just killed.
func TestHostedUsersHearEachPostExactlyOnce(t *testing.T) {
	const receivers, senders, messages = 5, 3, 600
	server, address := rig.NewServer(t, "a.example"), rig.FreeAddress(t)
	var passwords []string
	for i := range receivers + senders {
		passwords = append(passwords, server.Umsd("user", "add", fmt.Sprint("user", i), "--hosted"))
	}
	file := filepath.Join(t.TempDir(), "passwords")
	check.OK(t, os.WriteFile(file, []byte(strings.Join(passwords, "\n")), 0o600))
	for range 2 {
		server.Serve("--irc", address)
		bench := exec.Command(check.Must(os.Executable())(t), "-addr", address, "-pass-file", file, "-key", "+org",
			fmt.Sprint("-receivers=", receivers), fmt.Sprint("-senders=", senders), fmt.Sprint("-n=", messages), "-paced=10")
		bench.Env = []string{asProgram + "=1"}
		var got result
		check.OK(t, json.Unmarshal([]byte(rig.Start(t, bench).Exits(0)), &got))
		check.Equal(t, "exactly once", got.ExactlyOnce, true)
		check.Equal(t, "messages", got.Messages, messages)
		server.Kill()
	}
	server.WantClean()
}
