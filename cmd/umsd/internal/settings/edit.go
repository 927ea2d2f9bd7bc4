package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/sheet"
	"example.org/ums/internal/durable"
)

// Revise returns what a text would say with some changes, if it were the settings in dir.
func Revise(dir, text string, changes []sheet.Setting) (Settings, error) {
	path := filepath.Join(dir, File)
	text, err := sheet.Change(text, changes...)
	if err != nil {
		return Settings{}, fmt.Errorf("%s: %w", path, err)
	}
	return Parse(path, strings.NewReader(text))
}

// Save writes through a symbolic link, as from a directory under /etc.
func Save(dir, text string) error {
	path := filepath.Join(dir, File)
	target, _ := filepath.EvalSymlinks(path)
	return durable.WriteFile(cmp.Or(target, path), []byte(text))
}

// Detach takes a node's address out of the settings in a directory that was
// Detach from its backup, which leaves a single server.
func Detach(dir string) error {
	saved, err := os.Open(filepath.Join(dir, File))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer saved.Close()
	text, err := io.ReadAll(cli.Text(saved))
	if err != nil {
		return err
	}
	changed, err := sheet.Change(string(text), sheet.Setting{Section: "cluster", Name: "address"})
	if err != nil || changed == string(text) {
		return nil // Settings that need a hand are no reason to refuse a restore; serve names the line.
	}
	return Save(dir, changed)
}
