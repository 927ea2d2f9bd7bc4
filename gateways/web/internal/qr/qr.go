// Package qr draws a link as a QR code, for another device's camera.
package qr

import (
	"fmt"
	"html/template"
	"strings"

	"rsc.io/qr"
)

const (
	// quiet is the margin that ISO/IEC 18004 asks for, in modules.
	quiet = 4
	// pixels is the side of a module, unless the page is too narrow for that.
	pixels = 4
)

// Draw returns an SVG element of the class "qr", which is dark on white in any theme.
// The description is for a screen reader. A code holds up to 2,953 bytes.
func Draw(text, description string) (template.HTML, error) {
	// A screen is neither soiled nor torn, so large modules help more than redundancy.
	code, err := qr.Encode(text, qr.L)
	if err != nil {
		return "", fmt.Errorf("the link is too long for a QR code, so copy it instead: %w", err)
	}
	var path strings.Builder
	for y := range code.Size {
		for x := 0; x < code.Size; x++ {
			from := x
			for code.Black(x, y) {
				x++
			}
			if x > from {
				fmt.Fprintf(&path, "M%d %dh%dv1H%[1]dz", from+quiet, y+quiet, x-from)
			}
		}
	}
	side := code.Size + 2*quiet
	return template.HTML(fmt.Sprintf(`<svg class="qr" role="img" aria-label="%s" width="%d" height="%[2]d" viewBox="0 0 %d %[3]d" shape-rendering="crispEdges">`+
		`<rect width="%[3]d" height="%[3]d" fill="#fff"/><path fill="#000" d="%s"/></svg>`,
		template.HTMLEscapeString(description), side*pixels, side, path.String())), nil
}
