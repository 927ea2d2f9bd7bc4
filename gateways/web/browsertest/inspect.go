package browsertest

import (
	_ "embed"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"example.org/ums/internal/check"
)

// Screen is a size of window, in a colour scheme.
type Screen struct {
	Name          string
	Width, Height int64
	Scheme        string
}

// The screens that every page is inspected on.
var (
	Desktop = Screen{"desktop", 1280, 800, "light"}
	Phone   = Screen{"phone", 390, 800, "dark"}
)

// Resize shows the page on a screen.
func (tab *Tab) Resize(s Screen) {
	tab.t.Helper()
	tab.Do(chromedp.EmulateViewport(s.Width, s.Height))
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: s.Scheme}}}
	check.Must(chromedp.Call(tab.Ctx, emulation.SetEmulatedMedia, media))(tab.t)
}

//go:embed inspect.js
var inspection string

// Inspect requires, on both screens, that the page is no wider than the window, and that
// a screen reader has a name for all that it must announce. The name is for pictures.
func (tab *Tab) Inspect(name string) {
	tab.t.Helper()
	for _, screen := range []Screen{Phone, Desktop} {
		tab.Resize(screen)
		for _, fault := range Eval[[]string](tab, inspection) {
			tab.t.Errorf("%s, on a %s: %s", name, screen.Name, fault)
		}
		if dir := os.Getenv("UMS_SCREENSHOTS"); dir != "" {
			picture := check.Must(chromedp.Run(tab.Ctx, chromedp.CaptureScreenshot()))(tab.t)
			check.OK(tab.t, os.MkdirAll(dir, 0o755))
			check.OK(tab.t, os.WriteFile(filepath.Join(dir, name+"-"+screen.Name+".png"), picture, 0o644))
		}
	}
}
