package rig

import (
	"os"
	"os/exec"
	"testing"
)

// Lack ends a test that this machine cannot run. In CI that is a failure.
func Lack(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal("this test needs " + what)
	}
	t.Skip("this test needs " + what)
}

// Need returns the path of a program, which a Debian package has.
func Need(t testing.TB, name, debian string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Lack(t, name+", from the package "+debian)
	}
	return path
}
