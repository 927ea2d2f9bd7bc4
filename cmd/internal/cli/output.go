package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"
)

// IsTerminal reports whether a person is at the other end of a file.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Columns returns the width of a terminal, and zero for any other file.
func Columns(file *os.File) int {
	columns, _, _ := term.GetSize(int(file.Fd()))
	return columns
}

// Notef writes one line on standard error.
func (s *Shell) Notef(format string, args ...any) {
	fmt.Fprintln(s.Err, Line(fmt.Sprintf(format, args...)))
}

// NoteIfNone tells a person that a listing is empty, which then prints nothing.
func (s *Shell) NoteIfNone(listed int, format string, args ...any) {
	if listed == 0 && !s.JSON {
		s.Notef(format, args...)
	}
}

// Warn reports trouble that does not stop the command, unless a signal caused it.
func (s *Shell) Warn(err error) {
	if s.ctx.Err() == nil {
		s.Notef("%s: warning: %v", s.Name, err)
	}
}

// Print writes one result: as JSON if that was asked for, and otherwise as
// lines of text.
func Print[T any](s *Shell, value T, lines ...string) error {
	var out bytes.Buffer
	if s.JSON {
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(value); err != nil {
			return err
		}
		_, err := s.Out.WriteString(escapeJSON(out.String()))
		return err
	}
	for _, line := range lines {
		out.WriteString(Line(line) + "\n")
	}
	_, err := s.Out.Write(out.Bytes())
	return err
}

// Table writes results: as JSON, or in columns under a heading.
func Table[T any](s *Shell, values []T, heading string, row func(T) []string) error {
	if s.JSON {
		for _, value := range values {
			if err := Print(s, value); err != nil {
				return err
			}
		}
	}
	if s.JSON || len(values) == 0 {
		return nil
	}
	var out bytes.Buffer
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, strings.Join(strings.Fields(heading), "\t"))
	for _, value := range values {
		cells := row(value)
		for i := range cells {
			cells[i] = Line(cells[i])
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	err := columns.Flush()
	for line := range strings.Lines(out.String()) {
		if err == nil {
			_, err = s.Out.WriteString(strings.TrimRight(line, " \n") + "\n")
		}
	}
	return err
}

// Field returns one line of a description, with its value in a column.
func Field(name, value string) string { return fmt.Sprintf("%-13s%s", name+":", value) }

// Bytes spells a size.
func Bytes(size int64) string { return humanize.IBytes(uint64(max(size, 0))) }

// Time spells a time, in the user's zone.
func Time(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

// Count spells a number of things, whose name takes a plain s.
func Count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

// Logger returns the log of a command that keeps running, on standard error.
func (s *Shell) Logger(level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if s.JSON {
		return slog.New(slog.NewJSONHandler(s.Err, options))
	}
	return slog.New(slog.NewTextHandler(s.Err, options))
}
