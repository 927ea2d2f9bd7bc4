package safehtml

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

// CSS is not mended but chosen. A rule or declaration stays only if it is written in a
// small part of the language, which has no escapes in values, no variables and no
// unbalanced quote or bracket, and so reads the same to every parser.

// maxRules bounds the rules of a document, since a browser tries each on every element.
const maxRules = 2000

// quoted is a pattern for some characters, and strings of them.
func quoted(class string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + class + `|"` + class + `*"|'` + class + `*')+$`)
}

var (
	property = regexp.MustCompile(`^(?:-(?:webkit|moz|ms)-)?(?:(?:align|background|border|box|column|flex|font|grid|justify|letter|line|list|margin|max|min|` +
		`object|outline|overflow|padding|row|table|text|vertical|white|word)(?:-[a-z]+)*|` +
		`aspect-ratio|bottom|caption-side|clear|color|direction|display|empty-cells|float|gap|height|hyphens|left|opacity|position|right|top|visibility|width|z-index)$`)
	pictured  = regexp.MustCompile(`^(?:background|list-style)(?:-image)?$`)
	plain     = regexp.MustCompile(`^[\w\s#%.,+*/!()-]*$`)
	fonts     = quoted(`[\w\s%.,+/!\x{80}-\x{10FFFF}-]`)
	selector  = quoted(`(?:[\w\s#.,>+~*:()\[\]=^$|/%\x{80}-\x{10FFFF}-]|\\[:/.%!])`)
	media     = regexp.MustCompile(`^[\w\s,.:/()-]+$`)
	urlCall   = regexp.MustCompile(`(?i)\burl\(\s*(?:"([^"]*)"|'([^']*)'|([^"')]*))\s*\)`)
	call      = regexp.MustCompile(`[\w-]*\(`)
	functions = strings.Fields("( rgb( rgba( hsl( hsla( calc( min( max( clamp( minmax( repeat( linear-gradient( radial-gradient( " +
		"not( nth-child( nth-last-child( nth-of-type(")
)

// sheet adds the rules of a style element, which is for some media or for any.
func (c *cleaner) sheet(css, forMedia string) {
	css = withoutComments(strings.NewReplacer("<!--", "", "-->", "").Replace(css))
	if forMedia != "" {
		c.conditional(forMedia, css)
		return
	}
	for head, block := range statements(css) {
		if query, ok := strings.CutPrefix(strings.ToLower(head), "@media"); ok {
			c.conditional(query, block)
		} else {
			c.rule(head, block)
		}
	}
}

// conditional adds rules for some media. Those for a dark screen stay unused, as the page is white.
func (c *cleaner) conditional(query, css string) {
	if !media.MatchString(query) || !balanced(query) || strings.Contains(strings.ToLower(query), "url") {
		return
	}
	c.style.WriteString("@media " + strings.TrimSpace(query) + "{")
	for head, block := range statements(css) {
		c.rule(head, block)
	}
	c.style.WriteString("}")
}

func (c *cleaner) rule(head, block string) {
	if c.rules == maxRules || !selector.MatchString(head) || !harmless(head) {
		return
	}
	if kept := c.declarations(block); kept != "" {
		c.rules++
		c.style.WriteString(head + "{" + kept + "}")
	}
}

// declarations returns those that stay, of a rule or a style attribute.
func (c *cleaner) declarations(css string) string {
	var kept []string
	for declaration := range statements(css) {
		name, value, _ := strings.Cut(declaration, ":")
		if name = strings.ToLower(strings.TrimSpace(name)); !property.MatchString(name) {
			continue
		}
		if value = c.value(name, strings.TrimSpace(value)); value != "" {
			c.Designed = c.Designed || strings.HasPrefix(name, "background") || strings.HasSuffix(name, "color")
			kept = append(kept, name+":"+value)
		}
	}
	return strings.Join(kept, ";")
}

func (c *cleaner) value(name, value string) string {
	bare, grammar := value, plain
	if pictured.MatchString(name) {
		bare = urlCall.ReplaceAllLiteralString(value, " none ")
	} else if name == "font" || name == "font-family" {
		grammar = fonts
	}
	if !grammar.MatchString(bare) || !harmless(bare) {
		return ""
	} else if bare == value {
		return value
	}
	return urlCall.ReplaceAllStringFunc(value, func(found string) string {
		if to := c.picture(strings.Join(urlCall.FindStringSubmatch(found)[1:], "")); to != "" {
			return ` url("` + to + `") `
		}
		return " none "
	})
}

// harmless reports whether text starts no comment, and calls only functions that fetch nothing.
func harmless(text string) bool {
	unknown := func(name string) bool { return !slices.Contains(functions, strings.ToLower(name)) }
	return !strings.Contains(text, "/*") && balanced(text) && !slices.ContainsFunc(call.FindAllString(text, -1), unknown)
}

// balanced reports whether brackets pair up, with none in a string.
func balanced(text string) bool {
	var open []byte
	for _, b := range []byte(text) {
		last := len(open) - 1
		switch inString := last >= 0 && (open[last] == '"' || open[last] == '\''); {
		case last >= 0 && b == open[last]:
			open = open[:last]
		case inString && strings.IndexByte("()[]\n\r\f", b) >= 0, b == ')', b == ']':
			return false
		case inString:
		case b == '(':
			open = append(open, ')')
		case b == '[':
			open = append(open, ']')
		case b == '"', b == '\'':
			open = append(open, b)
		}
	}
	return len(open) == 0
}

func withoutComments(css string) string {
	var out strings.Builder
	for css != "" {
		before, comment, _ := strings.Cut(css, "/*")
		out.WriteString(before + " ")
		_, css, _ = strings.Cut(comment, "*/")
	}
	return out.String()
}

// statements yields what stands before each semicolon or block, and that block's content.
func statements(css string) iter.Seq2[string, string] {
	return func(yield func(head, block string) bool) {
		start, opened, braces := 0, 0, 0
		var until rune // what ends the string or the brackets that are open
		for at, r := range css {
			switch {
			case until != 0:
				if r == until || r == '\n' && until != ')' {
					until = 0
				}
			case r == '"', r == '\'':
				until = r
			case r == '(':
				until = ')'
			case r == '{':
				if braces++; braces == 1 {
					opened = at
				}
			case r == '}' && braces > 1:
				braces--
			case r == '}' && braces == 1:
				if !yield(strings.TrimSpace(css[start:opened]), css[opened+1:at]) {
					return
				}
				start, braces = at+1, 0
			case braces == 0 && (r == ';' || r == '}'):
				if !yield(strings.TrimSpace(css[start:at]), "") {
					return
				}
				start = at + 1
			}
		}
		if braces > 0 {
			yield(strings.TrimSpace(css[start:opened]), css[opened+1:])
		} else {
			yield(strings.TrimSpace(css[start:]), "")
		}
	}
}
