package save

import (
	"path"
	"regexp"
	"runtime"
	"strings"
	"unicode"

	"example.org/ums/ua/letter/internal/syntax"
)

const (
	// maxName is the longest file name, in bytes, on the usual file systems.
	maxName = 255
	// maxExtension tells an extension from the rest of a name that has a dot.
	maxExtension = 16
)

// deviceName matches what Windows takes for a device, whatever its extension.
// It is avoided everywhere, since files are copied between systems.
var deviceName = regexp.MustCompile(`(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)`)

// fileName is a name that is safe in any directory.
type fileName struct{ stem, extension string }

// Name returns the one that [File] tries first.
func Name(name string) string { return safeName(name).with("") }

// safeName changes as little of a stranger's name as makes it safe.
func safeName(name string) fileName {
	// Only the last element of a path counts (RFC 2183 section 2.3).
	name = strings.TrimRight(name, `/\`)
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	name = strings.TrimLeft(strings.Map(safeRune, name), ".- ")
	if runtime.GOOS == "windows" {
		name = strings.TrimRight(name, ". ")
	}
	if name == "" {
		name = "attachment"
	}
	if deviceName.MatchString(name) {
		name = "_" + name
	}
	extension := path.Ext(name)
	if len(extension) > maxExtension {
		extension = ""
	}
	stem := strings.TrimSuffix(name, extension)
	if inner := path.Ext(stem); strings.EqualFold(inner, ".tar") {
		stem, extension = strings.TrimSuffix(stem, inner), inner+extension
	}
	return fileName{stem, extension}
}

func safeRune(r rune) rune {
	switch {
	case unicode.Is(unicode.Bidi_Control, r):
		return -1
	case unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp),
		runtime.GOOS == "windows" && strings.ContainsRune(`<>:"|?*`, r):
		return '_'
	}
	return r
}

// with returns the name with suffix before its extension, shortened to fit.
func (n fileName) with(suffix string) string {
	return syntax.Truncate(n.stem, maxName-len(suffix)-len(n.extension)) + suffix + n.extension
}
