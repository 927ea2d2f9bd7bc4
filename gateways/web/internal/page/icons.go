package page

import (
	"fmt"
	"hash/crc32"
	"html/template"
	"strings"
	"unicode"
)

// icons has the strokes of each, on a square of 20.
var icons = map[string]string{
	"alert":    "M10 3 2.5 16.5h15zM10 8v4M10 14.2v.1",
	"archive":  "M3 4h14v3.5H3zM4.5 7.5V16h11V7.5M8.3 10.5h3.4",
	"ask":      "M3 10a7 7 0 1 0 14 0 7 7 0 1 0-14 0M7.9 8.2c.2-2.5 4.2-2.4 4.2 0 0 1.6-2.1 1.5-2.1 3.1M10 13.7v.1",
	"back":     "M16 10H4M9 5l-5 5 5 5",
	"bell":     "M4 14h12l-1.5-2.5V8a4.5 4.5 0 0 0-9 0v3.5zM8.5 16.7h3",
	"blog":     "M5 3h10v14H5zM8 7h4M8 10h4M8 13h2",
	"chart":    "M3 3v14h14M6.5 13l3-4.5 2.5 2.5 4-5.5",
	"check":    "M4 10.5l4 4L16 6",
	"clip":     "M15.5 9.5l-5.3 5.3a3.3 3.3 0 0 1-4.7-4.7l5.7-5.7a2.2 2.2 0 0 1 3.1 3.1l-5.6 5.6a1.1 1.1 0 0 1-1.6-1.6L12 6.6",
	"clock":    "M3 10a7 7 0 1 0 14 0 7 7 0 1 0-14 0M10 6v4l2.7 1.7",
	"close":    "M5 5l10 10M15 5 5 15",
	"compass":  "M3 10a7 7 0 1 0 14 0 7 7 0 1 0-14 0M12.8 7.2l-1.5 4.1-4.1 1.5 1.5-4.1z",
	"copy":     "M7.5 7.5h9v9h-9zM12.5 4.5v-1h-9v9h1",
	"device":   "M6 2.5h8v15H6zM9.3 14.7h1.4",
	"download": "M10 3v10M6 9.5l4 4 4-4M4 17h12",
	"draft":    "M5 3h6.5L15 6.5V17H5zM11 3v4h4",
	"eye":      "M2 10c4-7 12-7 16 0-4 7-12 7-16 0M7.8 10a2.2 2.2 0 1 0 4.4 0 2.2 2.2 0 1 0-4.4 0",
	"folder":   "M3 4.5h4.7L9.5 7H17v8.5H3z",
	"forward":  "M12 4.5 17 9l-5 4.5M17 9H9c-3.5 0-5.5 2.5-6 6.5",
	"globe":    "M3 10a7 7 0 1 0 14 0 7 7 0 1 0-14 0h14M10 3c-4 4-4 10 0 14 4-4 4-10 0-14",
	"group":    "M2.5 4h11v7.5H7l-2.5 2.3v-2.3h-2zM16 7.5h1.5v7H16v2.3l-2.5-2.3H9",
	"health":   "M2.5 10.5H6l2-6 4 11 2-5h3.5",
	"home":     "M10 3 2.5 7 10 11l7.5-4zM2.5 10.2 10 14.2l7.5-4M2.5 13.4l7.5 4 7.5-4",
	"image":    "M3 4h14v12H3zM3 14l4.5-4.5 4 4 2-2L17 15M13 7.5v.1",
	"inbox":    "M3 11l2-7h10l2 7v5H3zh4l1 2h4l1-2h4",
	"info":     "M3 10a7 7 0 1 0 14 0 7 7 0 1 0-14 0M10 9.5v4M10 6.7v.1",
	"junk":     "M3 10a7 7 0 1 0 14 0 7 7 0 1 0-14 0M5 5l10 10",
	"key":      "M3 13a3.5 3.5 0 1 0 7 0 3.5 3.5 0 1 0-7 0M9 10.5 16 3.5M13.5 6l2.3 2.3",
	"leave":    "M8 3.5H4v13h4M8.5 10H17M13.5 6.5 17 10l-3.5 3.5",
	"link":     "M8 12l4-4M9 6l1.3-1.3a3.5 3.5 0 0 1 5 5L14 11M11 14l-1.3 1.3a3.5 3.5 0 0 1-5-5L6 9",
	"live":     "M10 10v.1M7 7a4.2 4.2 0 0 0 0 6M13 7a4.2 4.2 0 0 1 0 6M4.7 4.7a7.5 7.5 0 0 0 0 10.6M15.3 4.7a7.5 7.5 0 0 1 0 10.6",
	"lock":     "M5 9h10v8H5zM7 9V6.5a3 3 0 0 1 6 0V9",
	"mail":     "M3 5h14v10.5H3zl7 6 7-6",
	"menu":     "M3 5.5h14M3 10h14M3 14.5h14",
	"more":     "M4 10a.6.6 0 1 0 1.2 0A.6.6 0 1 0 4 10M9.4 10a.6.6 0 1 0 1.2 0 .6.6 0 1 0-1.2 0M14.8 10a.6.6 0 1 0 1.2 0 .6.6 0 1 0-1.2 0",
	"next":     "M4 10h12M11 5l5 5-5 5",
	"people":   "M5 7a2.7 2.7 0 1 0 5.4 0A2.7 2.7 0 1 0 5 7M2.5 16.5c.5-5.5 10-5.5 10.5 0M13 4.5c2.7.7 2.7 4.3 0 5M15 12.7c1.5.6 2.3 1.9 2.5 3.8",
	"person":   "M7 6.7a3 3 0 1 0 6 0 3 3 0 1 0-6 0M4 17c.5-6 11.5-6 12 0",
	"plus":     "M10 4v12M4 10h12",
	"reply":    "M8 4.5 3 9l5 4.5M3 9h8c3.5 0 5.5 2.5 6 6.5",
	"replyall": "M6.5 4.5 2 9l4.5 4.5M10.5 4.5 6 9l4.5 4.5M6 9h6c3.5 0 5.3 2.5 5.7 6.5",
	"request":  "M5 6.7a3 3 0 1 0 6 0 3 3 0 1 0-6 0M2.5 17c.5-6 10.5-6 11 0M15.5 7v5M13 9.5h5",
	"retry":    "M16 10a6 6 0 1 1-2-4.5L16 7.5M16 3.5v4h-4",
	"room":     "M8 3.5 6.5 16.5M13.5 3.5 12 16.5M4 7.5h12.5M3.5 12.5H16",
	"search":   "M3.5 9a5.5 5.5 0 1 0 11 0 5.5 5.5 0 1 0-11 0M13 13l4 4",
	"send":     "M17 3 3 8.5l5.7 2.8L11.5 17zl-8.3 8.3",
	"server":   "M3.5 3.5h13v5.3h-13zM3.5 11.2h13v5.3h-13zM6.3 6.2v.1M6.3 13.8v.1",
	"settings": "M3 6h8M15 6h2M3 14h2M9 14h8M11 6a2 2 0 1 0 4 0 2 2 0 1 0-4 0M5 14a2 2 0 1 0 4 0 2 2 0 1 0-4 0",
	"shield":   "M10 2.5 4 4.7V10c0 3.5 2.5 6 6 7.5 3.5-1.5 6-4 6-7.5V4.7zM7.3 9.8l2 2 3.4-3.7",
	"sound":    "M3.5 8.5v3M6.7 5.5v9M10 3v14M13.3 6.5v7M16.5 8.5v3",
	"star":     "M10 2.8l2.2 4.7 5.1.6-3.8 3.5 1 5.1L10 14.2l-4.5 2.5 1-5.1-3.8-3.5 5.1-.6z",
	"trash":    "M3.5 5.5h13M8 5.5V3h4v2.5M5.2 5.5 6 17h8l.8-11.5",
	"unlock":   "M5 9h10v8H5zM7 9V6a3 3 0 0 1 5.8-1",
	"write":    "M3.5 16.5l.8-3.7 9.2-9.2 2.9 2.9-9.2 9.2zM11.7 5.4l2.9 2.9",
}

// icon draws one, which a screen reader passes over.
func icon(name string) (template.HTML, error) {
	strokes, ok := icons[name]
	if !ok {
		return "", fmt.Errorf("there is no icon called %q", name)
	}
	return template.HTML(`<svg class="icon" viewBox="0 0 20 20" aria-hidden="true"><path d="` + strokes + `"/></svg>`), nil
}

// avatar draws the first letter of a name, in a colour that is always the same for it.
func avatar(name string) template.HTML {
	const hues = 8
	initial := '?'
	if letters := []rune(strings.TrimLeftFunc(name[:min(len(name), 64)], func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit) })); len(letters) > 0 {
		initial = unicode.ToUpper(letters[0])
	}
	return template.HTML(fmt.Sprintf(`<span class="avatar hue-%d" aria-hidden="true">%c</span>`, crc32.ChecksumIEEE([]byte(name))%hues, initial))
}
