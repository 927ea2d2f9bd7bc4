// Package formattest is what the tests of the formats share: a reader of test
// vectors, the one fuzzing rule, and two checks. It knows no format itself.
package formattest

import (
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"example.org/ums/internal/check"
)

// Vector is one case of a vector file: lines of "field: value", up to a blank
// line. The field "case" names it, and "expect" is "ok" or names a failure.
type Vector struct {
	*testing.T
	fields map[string]string
}

// Run runs each case of a file under testdata as a subtest. The file's first
// block is its comment, with any fields that all its cases share.
func Run(t *testing.T, file string, run func(Vector)) {
	t.Helper()
	for _, fields := range load(t, file) {
		t.Run(fields["case"], func(t *testing.T) { run(Vector{t, fields}) })
	}
}

// Seeds returns one field, as bytes, of each case that has it.
func Seeds(tb testing.TB, file, field string) [][]byte {
	tb.Helper()
	var seeds [][]byte
	for _, fields := range load(tb, file) {
		if text, ok := fields[field]; ok {
			seeds = append(seeds, check.Sure(hex.DecodeString(text)))
		}
	}
	return seeds
}

func load(tb testing.TB, file string) []map[string]string {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", file))
	blocks := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(data), "\r\n", "\n")), "\n\n")
	if err != nil || len(blocks) < 2 {
		tb.Fatalf("no cases in %s: %v", file, err)
	}
	var cases []map[string]string
	for _, block := range blocks[1:] {
		fields := map[string]string{}
		for line := range strings.Lines(blocks[0] + "\n" + block) {
			if field, value, _ := strings.Cut(line, ":"); !strings.HasPrefix(line, "#") {
				fields[field] = strings.TrimSpace(value)
			}
		}
		cases = append(cases, fields)
	}
	return cases
}

// Has reports whether the case has a field.
func (v Vector) Has(field string) bool {
	_, ok := v.fields[field]
	return ok
}

// Text returns a field that the case must have.
func (v Vector) Text(field string) string {
	v.Helper()
	if !v.Has(field) {
		v.Fatalf("the case has no field %q", field)
	}
	return v.fields[field]
}

// Bytes returns a field that is written in hexadecimal.
func (v Vector) Bytes(field string) []byte { return check.Sure(hex.DecodeString(v.Text(field))) }

// Int returns a field that is written in decimal.
func (v Vector) Int(field string) int64 { return check.Sure(strconv.ParseInt(v.Text(field), 10, 64)) }

// WantText checks a result against a field.
func (v Vector) WantText(field, got string) {
	v.Helper()
	if want := v.Text(field); got != want {
		v.Errorf("%s is %s, want %s", field, got, want)
	}
}

// WantBytes checks a result against a field in hexadecimal.
func (v Vector) WantBytes(field string, got []byte) {
	v.Helper()
	v.WantText(field, hex.EncodeToString(got))
}

// Accepted checks err against the field "expect", and reports whether it is nil.
func (v Vector) Accepted(err error, failures map[string]error) bool {
	v.Helper()
	expect := v.Text("expect")
	if want, known := failures[expect]; !known && expect != "ok" || !errors.Is(err, want) {
		v.Fatalf("got %v, want %s", err, expect)
	}
	return err == nil
}
