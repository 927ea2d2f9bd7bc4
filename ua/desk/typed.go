package desk

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"example.org/ums/ua"
)

const separators = ",;\n，；、"

// token matches a quoted name or local part, brackets, a remark, a word, or any other character.
var token = regexp.MustCompile(`"(?:[^"\\]|\\.)*"(?:@[^\pZ\s<>` + separators + `]+)?|<[^<>]*>|\([^()]*\)|[^\pZ\s<>"(` + separators + `]+|(?s:.)`)

var unescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`)

// Typed returns the recipients in a list as people type or paste one, each once, and without
// the names around addresses. The name of one of the user's targets is never taken for the
// start of "Smith, Al <al@example.org>".
func (d *Desk) Typed(list string) ([]string, error) {
	targets, err := d.Targets()
	return splitTyped(list, func(name string) bool {
		return slices.ContainsFunc(targets, func(t ua.Target) bool { return strings.EqualFold(t.Name, name) })
	}), err
}

func splitTyped(list string, isTarget func(string) bool) (all []string) {
	var (
		seen = map[string]bool{}
		// words are those since the last address or separator, and surname those before a comma.
		words, surname string
		afterAddress   bool
	)
	add := func(recipients ...string) {
		for _, r := range recipients {
			r = strings.TrimFunc(r, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
			if folded := strings.ToLower(r); r != "" && !seen[folded] {
				all, seen[folded] = append(all, r), true
			}
		}
		words, surname = "", ""
	}
	for _, t := range token.FindAllString(list, -1) {
		quoted := len(t) > 1 && t[0] == '"' && t[len(t)-1] == '"'
		switch name := strings.TrimSpace(words); {
		case t == "," && name != "" && !isTarget(name):
			add(surname)
			surname, afterAddress = name, false
		case strings.Contains(separators, t):
			add(surname, words)
			afterAddress = false
		case len(t) > 1 && t[0] == '<':
			if name == "" {
				add(surname)
			}
			add(bare(t[1 : len(t)-1]))
			afterAddress = true
		case t[0] == '(' && len(t) > 1 && afterAddress && name == "": // It is a remark.
		case quoted:
			words += unescape.Replace(t[1 : len(t)-1])
		case t[0] != '(' && strings.Contains(t, "@"):
			add(surname, words, bare(t))
			afterAddress = true
		default:
			words += t
		}
	}
	add(surname, words)
	return all
}

var mailto = regexp.MustCompile(`(?i)^mailto:([^?]*).*`)

// bare takes off what an address is copied with from a link, a spreadsheet or a sentence.
func bare(address string) string {
	if address = strings.TrimSpace(address); strings.HasPrefix(address, "'") {
		address = strings.Trim(address, "'")
	}
	return strings.TrimSuffix(mailto.ReplaceAllString(address, "$1"), ".")
}

// Listed spells recipients so that [Desk.Typed] gives them back.
func Listed(recipients ...string) string {
	spelled := slices.Clone(recipients)
	for i, r := range spelled {
		if !strings.Contains(r, "@") && strings.ContainsAny(r, separators+`<>"`) {
			spelled[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(r) + `"`
		}
	}
	return strings.Join(spelled, ", ")
}
