package cli

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Size is a flag or setting in bytes, written like "10 GiB" or "500MB".
type Size int64

// Set reads a size. It refuses what could be misread: a comma, which may be a
// decimal point, and a small number alone, which is unlikely to mean bytes.
func (s *Size) Set(text string) error {
	size, err := humanize.ParseBytes(strings.Join(strings.Fields(text), ""))
	unclear := strings.Contains(text, ",") || size < 1000 && !strings.ContainsAny(text, "bB")
	if err != nil || size == 0 || size > math.MaxInt64/4 || unclear {
		return fmt.Errorf("%.40q is not a size; write one like \"500 MiB\" or \"1.5 GiB\"", text)
	}
	*s = Size(size)
	return nil
}

// UnmarshalText is Set for a settings file.
func (s *Size) UnmarshalText(text []byte) error { return s.Set(string(text)) }

func (s *Size) String() string {
	if *s == 0 {
		return ""
	}
	return Bytes(int64(*s))
}

// Type names the value in a command's help.
func (*Size) Type() string { return "size" }

// Duration is a flag like "90s", "12h", "30d" or "2w".
type Duration time.Duration

const day = 24 * time.Hour

var inDays = regexp.MustCompile(`^(\d{1,4})([dwy])$`)

// Set reads a duration.
func (d *Duration) Set(text string) error {
	length, err := time.ParseDuration(text)
	if match := inDays.FindStringSubmatch(text); match != nil {
		count, _ := strconv.Atoi(match[1]) // It is four digits at most.
		days := count * map[string]int{"d": 1, "w": 7, "y": 365}[match[2]]
		if days <= 100*365 {
			length, err = time.Duration(days)*day, nil
		}
	}
	if err != nil || length <= 0 {
		return fmt.Errorf("%.40q is not a length of time; write one like 90s, 12h or 30d", text)
	}
	*d = Duration(length)
	return nil
}

func (d *Duration) String() string {
	switch length := time.Duration(*d); {
	case length == 0:
		return ""
	case length%day == 0 && length < 10_000*day: // Set reads four digits.
		return fmt.Sprintf("%dd", length/day)
	default:
		return length.String()
	}
}

// Type names the value in a command's help.
func (*Duration) Type() string { return "duration" }
