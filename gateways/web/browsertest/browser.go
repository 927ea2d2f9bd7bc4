// Package browsertest drives a real Chromium in tests. It reaches nothing but loopback.
//
// Whatever goes wrong fails the test, and so does any exception in a script, or anything
// that a page tries against its content security policy. With $UMS_SCREENSHOTS set to a
// directory, [Tab.Inspect] leaves pictures there.
package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"example.org/ums/internal/check"
)

// patience bounds every wait. It only turns a hang into a failure.
const patience = time.Minute

// Tab is the one tab of a browser of its own, which ends with the test.
type Tab struct {
	t testing.TB
	// Ctx is for chromedp's own functions.
	Ctx context.Context

	mu      sync.Mutex // guards console
	console []string
}

// Open starts a browser at an address. Without Chromium, the test is skipped; in CI it fails.
func Open(t testing.TB, address string) *Tab {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("this test needs chromium")
	}
	check.OK(t, err)
	// chromedp turns the sandbox off for root alone, and removes the profile that it makes.
	ctx, end := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience), chromedp.IgnoreCertErrors,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))...)
	tab := &Tab{t: t}
	tab.Ctx, _ = chromedp.NewContext(ctx)
	var listening sync.WaitGroup
	t.Cleanup(func() {
		end()
		listening.Wait()
		tab.judgeConsole()
	})
	messages := chromedp.Console(tab.Ctx) // This starts the browser.
	listening.Go(func() {
		for m, err := range messages {
			if err == nil && (m.IsException() || m.Source == "security" && m.Type == "error") {
				tab.mu.Lock()
				tab.console = append(tab.console, m.String())
				tab.mu.Unlock()
			}
		}
	})
	check.Must(chromedp.Call(tab.Ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}))(t)
	tab.Resize(Desktop)
	tab.Go(address)
	return tab
}

func (tab *Tab) judgeConsole() {
	for _, complaint := range tab.console {
		tab.t.Error("the browser complains:", complaint)
	}
}

// Do runs some of chromedp's actions.
func (tab *Tab) Do(actions ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	ctx, stop := context.WithTimeout(tab.Ctx, patience)
	defer stop()
	check.OK(tab.t, chromedp.Do(ctx, actions...))
}

func evaluate[T any](tab *Tab, expression string) (T, error) {
	ctx, stop := context.WithTimeout(tab.Ctx, patience)
	defer stop()
	return chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Eval returns the value of an expression, or of its promise.
func Eval[T any](tab *Tab, expression string) T {
	tab.t.Helper()
	return check.Must(evaluate[T](tab, expression))(tab.t)
}

// Quote spells text for an expression.
func Quote(text string) string { return string(check.Sure(json.Marshal(text))) }

// Await returns once the page has loaded and an expression holds there. The browser may
// go on to another page meanwhile.
func (tab *Tab) Await(expression string) {
	tab.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(25 * time.Millisecond) {
		holds, err := evaluate[bool](tab, `document.readyState === "complete" && Boolean(`+expression+`)`)
		if holds {
			return
		} else if time.Now().After(deadline) {
			shown, _ := evaluate[string](tab, `location.href + "\n" + document.body.innerText`)
			tab.t.Fatalf("never so: %s (%v) at %.3000s", expression, err, shown)
		}
	}
}

// Go opens an address, or a path of the present site.
func (tab *Tab) Go(address string) {
	tab.t.Helper()
	if strings.HasPrefix(address, "/") {
		address = Eval[string](tab, "location.origin") + address
	}
	tab.Do(chromedp.Navigate(address))
	tab.Await("true")
}

// Reload loads the page again.
func (tab *Tab) Reload() {
	tab.t.Helper()
	tab.Do(chromedp.Reload())
	tab.Await("true")
}

// finder is an expression for the first visible element that matches a selector and has
// some text in it, or in its label.
func finder(selector, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%s)].find((e) => e.checkVisibility() && (e.innerText + " " + (e.ariaLabel ?? "")).includes(%s))`, Quote(selector), Quote(text))
}

// Sees waits for a visible element that matches a selector and has some text, which may be empty.
func (tab *Tab) Sees(selector, text string) {
	tab.t.Helper()
	tab.Await(finder(selector, text))
}

// Click waits for such an element and clicks it. It does not wait for what follows: use
// [Tab.Sees] for something that only the next page has.
func (tab *Tab) Click(selector, text string) {
	tab.t.Helper()
	// The element is found and pressed in one step, as a live page may move at any time.
	tab.Await(`((e) => {
		if (!e || e.disabled || e.closest("form[aria-busy]")) return false;
		e.focus();
		setTimeout(() => { e.click(); window.clicking = false; });
		return window.clicking = true;
	})(` + finder(selector, text) + `)`)
	tab.Await("!window.clicking")
}

// Type enters a field and presses keys there. An Enter is "\r".
func (tab *Tab) Type(selector, keys string) {
	tab.t.Helper()
	tab.Await(`((e) => (e?.focus(), e && document.activeElement === e))(` + finder(selector, "") + `)`)
	tab.Press(keys)
}

// Press presses keys, wherever the focus is.
func (tab *Tab) Press(keys string) {
	tab.t.Helper()
	tab.Do(chromedp.KeyEvent(keys))
}

// Value returns what a field has.
func (tab *Tab) Value(selector string) string {
	tab.t.Helper()
	return Eval[string](tab, `document.querySelector(`+Quote(selector)+`).value`)
}

// Attach chooses files in a field.
func (tab *Tab) Attach(selector string, paths ...string) {
	tab.t.Helper()
	tab.Do(chromedp.SetUploadFiles(chromedp.CSS(selector), paths))
}
