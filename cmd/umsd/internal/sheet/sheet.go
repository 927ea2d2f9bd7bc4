// Package sheet changes single settings in the text of umsd.toml, and leaves the
// rest as it was written.
package sheet

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Setting is one line of the file. A nil value stands for a line that is commented out.
type Setting struct {
	// Section is empty above the first.
	Section, Name string
	Value         any
}

func (s Setting) String() string {
	if s.Section == "" {
		return s.Name
	}
	return fmt.Sprintf("%s under [%s]", s.Name, s.Section)
}

// Read returns the settings that a text makes, with names in lower case.
func Read(text string) ([]Setting, error) {
	var top map[string]any
	if err := toml.Unmarshal([]byte(text), &top); err != nil {
		return nil, err
	}
	var all []Setting
	for name, value := range top {
		section, ok := value.(map[string]any)
		if !ok {
			all = append(all, Setting{"", strings.ToLower(name), value})
		}
		for inner, value := range section {
			all = append(all, Setting{strings.ToLower(name), strings.ToLower(inner), value})
		}
	}
	slices.SortFunc(all, byName)
	return all, nil
}

func byName(a, b Setting) int {
	return slices.Compare([]string{a.Section, a.Name}, []string{b.Section, b.Name})
}

// Change returns text with the given settings. Each takes the line that it has
// or, failing that, the commented line that shows it.
func Change(text string, settings ...Setting) (string, error) {
	for _, setting := range settings {
		var err error
		if text, err = change(text, setting); err != nil {
			return "", err
		}
	}
	return text, nil
}

// change reads its result back, since TOML has more spellings than a line shows.
func change(text string, s Setting) (string, error) {
	before, err := Read(text)
	if err != nil {
		return "", err
	}
	line := ""
	want := slices.DeleteFunc(slices.Clone(before), func(old Setting) bool { return byName(old, s) == 0 })
	if s.Value != nil {
		spelled, err := toml.Marshal(map[string]any{s.Name: s.Value})
		if err != nil {
			return "", err
		}
		line = strings.TrimSpace(string(spelled))
		decoded, err := Read(line)
		if err != nil || len(decoded) != 1 {
			return "", fmt.Errorf("%s cannot have that value", s)
		}
		want = append(want, Setting{s.Section, s.Name, decoded[0].Value})
		slices.SortFunc(want, byName)
	}
	if same(before, want) {
		return text, nil
	}
	text = place(text, s, line)
	if after, err := Read(text); err == nil && same(after, want) {
		return text, nil
	}
	return "", fmt.Errorf("cannot change %s as it is written; give it a line of its own", s)
}

func same(a, b []Setting) bool {
	return slices.EqualFunc(a, b, func(x, y Setting) bool { return reflect.DeepEqual(x, y) })
}

var heading = regexp.MustCompile(`^\s*\[\s*(\w+)\s*\]`)

// place puts a setting's line in its section. An empty line comments the old one out.
func place(text string, s Setting, line string) string {
	end := "\n"
	if strings.Contains(text, "\r\n") {
		end = "\r\n"
	}
	lines := strings.Split(strings.TrimSuffix(text, end), end)
	from := 0
	if s.Section != "" {
		from = 1 + slices.IndexFunc(lines, func(l string) bool {
			found := heading.FindStringSubmatch(l)
			return found != nil && strings.EqualFold(found[1], s.Section)
		})
		if from == 0 {
			lines = append(lines, "", "["+s.Section+"]")
			from = len(lines)
		}
	}
	section := lines[from:]
	if next := slices.IndexFunc(section, heading.MatchString); next >= 0 {
		section = section[:next]
	}
	name := regexp.QuoteMeta(s.Name) + `\s*=`
	at := slices.IndexFunc(section, regexp.MustCompile(`(?i)^\s*`+name).MatchString)
	if at < 0 {
		at = slices.IndexFunc(section, regexp.MustCompile(`^#`+name).MatchString)
	}
	switch {
	case at < 0:
		lines = slices.Insert(lines, from, line)
	case line == "":
		section[at] = "#" + section[at]
	default:
		section[at] = line
	}
	return strings.Join(lines, end) + end
}
