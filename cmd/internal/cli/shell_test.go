package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// newShell returns a shell without a terminal, and what reads all that it has written.
func newShell(ctx context.Context, t *testing.T) (*Shell, func() string) {
	t.Helper()
	screen, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { screen.Close() })
	return &Shell{Out: screen, Err: screen, ctx: ctx}, func() string {
		written, err := os.ReadFile(screen.Name())
		if err != nil {
			t.Fatal(err)
		}
		return string(written)
	}
}

// program has one command, which does what it is given.
func program(do func(*Shell) error) func(*Shell) *cobra.Command {
	return func(s *Shell) *cobra.Command {
		root := &cobra.Command{Use: "prog"}
		root.AddCommand(&cobra.Command{Use: "work", Args: Args(0, 0), RunE: func(*cobra.Command, []string) error { return do(s) }})
		return root
	}
}

func TestExitCodes(t *testing.T) {
	const try = "\nTry `prog work --help`.\n"
	confirm := func(s *Shell) error { return s.Confirm("burn it") }
	for _, c := range []struct {
		args  string
		do    func(*Shell) error
		code  int
		shown string
	}{
		{"work --yes", confirm, 0, ""},
		{"work", confirm, 2, "prog: this would burn it, which cannot be undone; add --yes to go ahead" + try},
		{"work", func(*Shell) error { return errors.New("one\n\x1btwo") }, 1, "prog: one\nprog: ␛two\n"},
		{"work", func(*Shell) error { return fmt.Errorf("wrapped: %w", Usagef("no")) }, 2, "prog: wrapped: no" + try},
		{"work hard", nil, 2, "prog: \"hard\" is one argument too many; the form is `prog work`" + try},
		{"work --jsno", nil, 2, "prog: there is no flag --jsno; did you mean --json?" + try},
		{"work --quickly", nil, 2, "prog: there is no flag --quickly" + try},
		{"work --json=maybe", nil, 2, `prog: --json cannot be "maybe"` + try},
		{"wook", nil, 2, "prog: there is no command \"wook\"; did you mean work?\nTry `prog --help`.\n"},
	} {
		shell, shown := newShell(t.Context(), t)
		if code := shell.run(program(c.do), strings.Fields(c.args)); code != c.code || shown() != c.shown {
			t.Errorf("%s exits %d with %q, want %d with %q", c.args, code, shown(), c.code, c.shown)
		}
	}
}

func TestAnInterruptionShowsOnlyItsAdvice(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	shell, shown := newShell(ctx, t)
	code := shell.run(program(func(s *Shell) error {
		interrupt()
		s.Warn(ctx.Err())
		return fmt.Errorf("deep inside: %w", Advise(ctx.Err(), "your draft is kept"))
	}), []string{"work"})
	if want := "prog: interrupted\nprog: your draft is kept\n"; code != 1 || shown() != want {
		t.Errorf("exits %d with %q, want 1 with %q", code, shown(), want)
	}
}

func TestTable(t *testing.T) {
	type row struct {
		Name string `json:"name"`
		Note string `json:"note"`
	}
	for asJSON, want := range map[bool]string{
		false: "NAME   NOTE\n<a> b  ␛[m\nc\n",
		true:  `{"name":"<a>\tb","note":"\u001b[m"}` + "\n" + `{"name":"c","note":""}` + "\n",
	} {
		shell, shown := newShell(t.Context(), t)
		shell.JSON = asJSON
		err := Table(shell, []row{{"<a>\tb", "\x1b[m"}, {"c", ""}}, "NAME NOTE", func(r row) []string { return []string{r.Name, r.Note} })
		if err != nil || shown() != want {
			t.Errorf("got %q, %v; want %q", shown(), err, want)
		}
	}
}

func TestLinksAsEditorsSaveThem(t *testing.T) {
	for _, saved := range []string{"link", "\ufefflink", "\xff\xfel\x00i\x00n\x00k\x00", "\xfe\xff\x00l\x00i\x00n\x00k"} {
		shell, shown := newShell(t.Context(), t)
		shell.in = strings.NewReader(saved)
		if got, err := shell.Link("-"); err != nil || got != "link" || shown() != "" {
			t.Errorf("%q reads as %q, %v, after the prompt %q", saved, got, err, shown())
		}
	}
}

func TestWrapSplitsNoWord(t *testing.T) {
	if got, want := wrap("é é\né unbreakable é", 6), []string{"é é é", "unbreakable", "é"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
