package client

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"runtime"
)

// Editor returns the command that opens a file in the user's editor.
func Editor(ctx context.Context, path string) *exec.Cmd {
	chosen := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	if runtime.GOOS == "windows" {
		return exec.CommandContext(ctx, cmp.Or(chosen, "notepad"), path)
	}
	// As git does, the shell splits the setting, and never sees the path.
	return exec.CommandContext(ctx, "sh", "-c", cmp.Or(chosen, "vi")+` "$1"`, "editor", path)
}
