package link

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
)

const soundStream = "INFO {}\r\nPONG\r\nMSG a 1 12\r\nMSG a 1 99\r\n\r\nPING\r\nMSG a.b 2 0\r\n\r\n"

var badFrames = map[string]string{
	"huge size":          "MSG a 1 9000000000000000000\r\n",
	"one byte too many":  "MSG a 1 1048577\r\n",
	"negative size":      "MSG a 1 -1\r\n",
	"signed size":        "MSG a 1 +1\r\n",
	"no size":            "MSG a 1\r\n",
	"reply subject":      "MSG a 1 2 9000000000000000000\r\n",
	"lower case":         "msg a 1 9000000000000000000\r\n",
	"tab":                "MSG a\t1 1 1\r\n",
	"lone CR":            "MSG a 1\r9000000000000000000 1\r\n",
	"lone LF":            "PING\n",
	"headers":            "HMSG a 1 99 1\r\n",
	"huge headers":       "HMSG a 1 1 9000000000000000000\r\n",
	"overlong payload":   "MSG a 1 1\r\nxPING\r\n",
	"endless line":       "INFO " + strings.Repeat("x", 2*maxLine),
	"unknown verb":       "+OK\r\n",
	"arguments for PING": "PING 1\r\n",
}

func TestGuardPassesSoundFrames(t *testing.T) {
	stream := soundStream + "MSG a 1 1048576\r\n" + strings.Repeat("\n", MaxPayload) + "\r\n"
	got, err := io.ReadAll(newFrames(strings.NewReader(stream)))
	if err != nil || string(got) != stream {
		t.Fatalf("passed %d of %d bytes: %v", len(got), len(stream), err)
	}
}

func TestGuardStopsAtBadFrames(t *testing.T) {
	for name, frame := range badFrames {
		got, err := io.ReadAll(newFrames(strings.NewReader(frame + "PONG\r\n")))
		if !errors.Is(err, errFrame) || bytes.Contains(got, []byte("PONG")) {
			t.Errorf("%s: passed %.40q, then %v", name, got, err)
		}
	}
}

func TestGuardHidesLaterGreetings(t *testing.T) {
	got, err := io.ReadAll(newFrames(strings.NewReader("INFO {}\r\nINFO {\"connect_urls\":[]}\r\nPING\r\n")))
	if err != nil || string(got) != "INFO {}\r\nPING\r\n" {
		t.Fatalf("passed %q, then %v", got, err)
	}
}

// FuzzGuard reads what the guard passes on with a parser of its own, and checks
// that the way the input is cut into reads makes no difference.
func FuzzGuard(f *testing.F) {
	f.Add([]byte(soundStream + "-ERR 'x'\r\nPING\r\n"))
	for _, frame := range badFrames {
		f.Add([]byte(soundStream + frame))
	}
	sound := regexp.MustCompile(`^(?:PING|PONG|(?:INFO|-ERR)(?: [^\r\n]*)?|MSG [^ \t\r\n]+ [^ \t\r\n]+ (\d+))$`)
	f.Fuzz(func(t *testing.T, input []byte) {
		passed, _ := io.ReadAll(newFrames(bytes.NewReader(input)))
		dripped, _ := io.ReadAll(iotest.OneByteReader(newFrames(iotest.OneByteReader(bytes.NewReader(input)))))
		if !bytes.Equal(passed, dripped) {
			t.Fatalf("passed %q at once but %q byte by byte", passed, dripped)
		}
		for rest := string(passed); rest != ""; {
			line, after, whole := strings.Cut(rest, "\r\n")
			match := sound.FindStringSubmatch(line)
			if !whole || match == nil || len(line)+2 > maxLine {
				t.Fatalf("passed the line %q", line)
			}
			if rest = after; match[1] == "" {
				continue
			}
			size, err := strconv.Atoi(match[1])
			if err != nil || size > MaxPayload {
				t.Fatalf("passed the size in %q", line)
			}
			if len(rest) <= size {
				return
			}
			if rest, whole = strings.CutPrefix(rest[size:], "\r\n"); !whole {
				t.Fatalf("passed %q after a payload", rest)
			}
		}
	})
}
