// Package files is what the terminal client does with paths that the user types, and
// with their editor's files.
package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
	"example.org/ums/ua/letter/save"
)

// expand does for a path what the shell does with a tilde.
func expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		if home, err := os.UserHomeDir(); err == nil {
			return home + rest
		}
	}
	return path
}

// Attachment returns the file at a path that the user has typed.
func Attachment(path string) (letter.Attachment, error) { return letter.File(expand(path)) }

// Complete returns a path with as much more as all the files that it could name share.
func Complete(path string) string {
	dir, start := filepath.Split(path)
	entries, _ := os.ReadDir(filepath.Clean(expand(dir))) // With none, there is nothing to add.
	var shared string
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() {
			name += string(filepath.Separator)
		}
		if !strings.HasPrefix(name, start) {
			continue
		} else if shared == "" {
			shared = name
		}
		for !strings.HasPrefix(name, shared) {
			_, size := utf8.DecodeLastRuneInString(shared)
			shared = shared[:len(shared)-size]
		}
		if len(shared) <= len(start) {
			return path
		}
	}
	return dir + max(shared, start)
}

// WriteDraft puts text in a new file for an editor, where nobody else can read it.
func WriteDraft(profile, text string) (path string, _ error) {
	file, err := os.CreateTemp(profile, "draft-*.txt")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return file.Name(), errors.Join(err, file.Close())
}

// TakeDraft returns what the editor has left, and removes the file, unless that has
// more than limit bytes.
func TakeDraft(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(io.LimitReader(cli.Text(file), limit+1))
	if err = errors.Join(err, file.Close()); err == nil && int64(len(text)) > limit {
		err = fmt.Errorf("it is over %s; attach it, or use `ums send`", cli.Bytes(limit))
	}
	if err != nil {
		return "", fmt.Errorf("what you wrote is kept in %s: %w", path, err)
	}
	whole := strings.ToValidUTF8(strings.ReplaceAll(string(text), "\r\n", "\n"), "\ufffd")
	return strings.TrimSuffix(whole, "\n"), os.Remove(path)
}

// Save writes a message's attachments to new files in a directory, and returns their paths.
func Save(ctx context.Context, agent *ua.Agent, id tism.ID, dir string) (paths []string, _ error) {
	err := agent.Read(ctx, id, letter.Visitor{Attachment: func(name, _ string, content io.Reader) error {
		path, err := save.File(expand(dir), name, content)
		paths = append(paths, path)
		return err
	}})
	return paths, err
}
