package guard

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"example.org/ums/gateways/door"
)

const trap = "x DELETE trap\r\n"

func literalOf(text string) string { return fmt.Sprintf("{%d+}\r\n%s", len(text), text) }

func TestFraming(t *testing.T) {
	short, long := literalOf(trap), literalOf(strings.Repeat(trap, 1000))
	const next = "\r\nb DELETE next\r\n"
	for name, c := range map[string]struct {
		sent  string
		heard []string
		calls []string
	}{
		"a message":           {"a APPEND f " + short + next, []string{"a OK", "b OK"}, []string{"append f [] " + trap, "delete next"}},
		"one that waits":      {"a APPEND {1}\r\nf (k) {2}\r\nhi\r\n", []string{"+", "+", "a OK"}, []string{"append f [k] hi"}},
		"one in UTF-8":        {"a APPEND f UTF8 (~" + short + ")\r\n", []string{"a OK"}, []string{"append f [] " + trap}},
		"too large":           {"a APPEND f " + long + next, []string{"a NO [TOOBIG]", "b OK"}, []string{"delete next"}},
		"too large, waiting":  {"a APPEND f {10001}" + next, []string{"a NO [TOOBIG]", "b OK"}, []string{"delete next"}},
		"far too large":       {"a APPEND f {99999999999999999999+}" + next, []string{"* BYE [TOOBIG]"}, nil},
		"empty":               {"a APPEND f {0+}\r\n" + next, []string{"a NO", "b OK"}, []string{"delete next"}},
		"a bad name":          {"a APPEND &x- " + short + next, []string{"a BAD", "b OK"}, []string{"delete next"}},
		"a bad date":          {`a APPEND f "never" ` + short + next, []string{"a BAD", "b OK"}, []string{"delete next"}},
		"an open string":      {`a APPEND "f ` + short + " " + short + next, []string{"a BAD", "b OK"}, []string{"delete next"}},
		"no tag":              {"+ APPEND f " + short + next, []string{"* BAD", "b OK"}, []string{"delete next"}},
		"an unknown command":  {"a FROB {1+}\r\nx {1+}\r\ny" + next, []string{"a BAD", "b OK"}, []string{"delete next"}},
		"only UID":            {"a UID" + next, []string{"a BAD", "b OK"}, []string{"delete next"}},
		"too short a length":  {"a APPEND f {2+}\r\nhi there\r\n" + trap, []string{"* BYE"}, nil},
		"two messages":        {"a APPEND f " + short + " " + short + next, []string{"* BYE"}, nil},
		"broken off":          {"a APPEND f {9+}\r\nhi", []string{""}, nil},
		"a bare CR":           {"a NOOP x\r" + trap, []string{"a BAD"}, nil},
		"lines in a string":   {"a DELETE " + short + next, []string{"a NO [CANNOT]", "b OK"}, []string{"delete next"}},
		"quotes in a string":  {"a DELETE " + literalOf(`"\{1}`) + "\r\n", []string{"a OK"}, []string{`delete "\{1}`}},
		"a long string":       {"a DELETE " + literalOf(strings.Repeat("n", 5000)) + "\r\n", []string{"a OK"}, []string{"delete " + strings.Repeat("n", 5000)}},
		"long once quoted":    {"a DELETE " + literalOf(strings.Repeat(`"`, 30_000)) + next, []string{"a NO [TOOBIG]", "b OK"}, []string{"delete next"}},
		"a long line":         {"a DELETE " + strings.Repeat("n", MaxCommand) + " " + trap, []string{"* BYE [TOOBIG]"}, nil},
		"idling":              {"a IDLE\r\ndone" + next, []string{"+", "a OK", "b OK"}, []string{"delete next"}},
		"APPEND while idling": {"a IDLE\r\nb APPEND f " + short + "\r\n", []string{"+", "* BYE"}, nil},
		"braces in a refusal": {"a SUBSCRIBE \"{99}\"\r\nb CAPABILITY\r\n", []string{"a NO No {99}", "* CAPABILITY IMAP4rev1 LITERAL+ ID", "b OK"}, nil},
		"its own commands, in order": {
			"a NOOP\r\nb ID (\"name\" " + short + ")\r\nc NOOP\r\nd getquotaroot INBOX\r\ne GETQUOTA \"\"\r\nf GETQUOTA x\r\ng SETQUOTA \"\" ()\r\nh GETQUOTA\r\n",
			[]string{
				"a OK", `* ID ("name" "ums")`, "b OK", "c OK", `* QUOTAROOT INBOX ""`, `* QUOTA "" (STORAGE 2 1024)`, "d OK",
				`* QUOTA "" (STORAGE 2 1024)`, "e OK", "f NO [NONEXISTENT]", "g NO [NOPERM]", "h BAD",
			}, nil,
		},
		"names in UTF-7": {
			"a DELETE &AOQ-&-\r\nb DELETE A&B\r\nc LIST \"\" &AOQ-&-\r\n",
			[]string{"a OK", "b OK", `* LIST () NIL "&AOQ-&-"`, "c OK"}, []string{"delete ä&", "delete A&B"},
		},
		"names in UTF-8": {
			"a ENABLE UTF8=ACCEPT\r\nb DELETE \"ä&B&-\"\r\nc LIST \"\" \"ä&B&-\"\r\nd APPEND A&B (k&l) {1+}\r\n&\r\n",
			[]string{"* ENABLED", "a OK", "b OK", `* LIST () NIL "ä&B&-"`, "c OK", "d OK"}, []string{"delete ä&B&-", "append A&B [k&l] &"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, sent := range []io.Reader{strings.NewReader(c.sent), iotest.OneByteReader(strings.NewReader(c.sent))} {
				heard, calls := playLoggedIn(t, sent)
				if expect(t, heard, c.heard...); !slices.Equal(calls, c.calls) {
					t.Errorf("the session was asked %.200q, want %.200q", calls, c.calls)
				}
			}
		})
	}
}

func TestBeforeLogin(t *testing.T) {
	sent := "a ID NIL\r\nb GETQUOTAROOT INBOX\r\nc APPEND f " + literalOf("x LOGIN u p\r\n") + "\r\nd AUTHENTICATE PLAIN\r\nAHUAcA==\r\ne GETQUOTA \"\"\r\n"
	heard, calls := play(t, door.Door{Loopback: true}, strings.NewReader(sent))
	expect(t, heard, "* ID", "a OK", "b BAD", "c NO", "+", "d OK [CAPABILITY IMAP4rev1 LITERAL+ ID QUOTA QUOTA=RES-STORAGE APPENDLIMIT=10000] ", "* QUOTA", "e OK")
	if !slices.Equal(calls, []string{"login u p"}) {
		t.Errorf("the session was asked %q", calls)
	}
	heard, _ = play(t, door.Door{Loopback: true}, strings.NewReader("POST /{ HTTP/1.1\r\n\r\na LOGIN u p\r\n"))
	expect(t, heard, "* BYE")
}

// Whatever stands before a literal and after it, its lines are not run.
func FuzzLiteralIsNeverRun(f *testing.F) {
	for _, before := range []string{"a APPEND f ", "a APPEND ", `a APPEND "f `, "a APPEND f (\\) ", "a APPEND f UTF8 (~", "a LIST ", "a IDLE ", "a SEARCH BODY ", "a AUTHENTICATE PLAIN ", "\r", ""} {
		f.Add(before, "\r\n", uint16(1))
		f.Add(before, ")\r\nb NOOP\r\n", uint16(800))
	}
	f.Fuzz(func(t *testing.T, before, after string, lines uint16) {
		if strings.Contains(before, "\n") || strings.Contains(before+after, "trap") {
			t.Skip()
		}
		heard, calls := playLoggedIn(t, strings.NewReader(before+literalOf("\r\n"+strings.Repeat(trap, int(lines%4000)))+after))
		if slices.Contains(calls, "delete trap") {
			t.Fatalf("it was run, and the client heard %.500q", heard)
		}
	})
}

func FuzzNoLoginInTheClear(f *testing.F) {
	for _, sent := range []string{"a LOGIN u p\r\n", "a login(u p\n", "a AUTHENTICATE PLAIN AHUAcA==\r\n", "a NOOP \rb LOGIN u p\r\n", "a STARTTLS\r\nb LOGIN {1+}\r\nu p\r\n"} {
		f.Add(sent)
	}
	f.Fuzz(func(t *testing.T, sent string) {
		if _, calls := play(t, door.Door{}, strings.NewReader(sent)); len(calls) > 0 {
			t.Fatalf("the session was asked %q", calls)
		}
	})
}

// A message goes out as it is, whatever it looks like and wherever writes cut it.
func FuzzContentIsUntouched(f *testing.F) {
	f.Add("* CAPABILITY x\r\n* LIST () NIL &-\r\n+ \r\na OK [CAPABILITY x] {5}\r\n", uint8(3))
	f.Add("", uint8(0))
	f.Fuzz(func(t *testing.T, content string, step uint8) {
		client := &tape{}
		c := New(client, testConfig(door.Door{}))
		c.state = state{loggedIn: true, utf8: true, tag: "a", name: "FETCH"}
		c.NoteBinary(nil)
		sent := fmt.Sprintf("* 1 FETCH (BODY[] {%d}\r\n%s BINARY[] ~{%[1]d}\r\n%s)\r\na OK done\r\n", len(content), content)
		for piece := range slices.Chunk([]byte(sent), int(step)+1) {
			if _, err := c.Write(piece); err != nil {
				t.Fatal(err)
			}
		}
		if got := client.heard.String(); got != sent || c.Command() != "" {
			t.Fatalf("heard %q for %q, with %q in progress", got, sent, c.Command())
		}
	})
}
