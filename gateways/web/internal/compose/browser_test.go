package compose_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"example.org/ums/gateways/web/browsertest"
	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
	"example.org/ums/ua/uatest"
)

// holdUploads has the page's uploads wait for window.release().
const holdUploads = `{
	const send = XMLHttpRequest.prototype.send, released = new Promise((resolve) => (window.release = resolve));
	XMLHttpRequest.prototype.send = function (body) { released.then(() => this.readyState === 1 && send.call(this, body)); };
	window.progress = 0;
	new MutationObserver((changes) => changes.forEach((c) => (window.progress = c.target.value))).observe(document.getElementById("uploads"), { subtree: true, attributeFilter: ["value"] });
} true`

const giveFile = `((how, name, content) => {
	const data = new DataTransfer();
	data.items.add(new File([content], name));
	const event = how === "drop" ? new DragEvent(how, { dataTransfer: data, bubbles: true, cancelable: true }) : new ClipboardEvent(how, { clipboardData: data, bubbles: true, cancelable: true });
	return document.querySelector("textarea").dispatchEvent(event);
})`

const routesSeen = `document.querySelector("#routes input") && !document.querySelector("#routes input:disabled")`

// write enters text at a field's caret, all at once.
func write(tab *browsertest.Tab, selector, text string) {
	tab.Await(`document.querySelector(` + browsertest.Quote(selector) + `)`)
	browsertest.Eval[bool](tab, `document.querySelector(`+browsertest.Quote(selector)+`).focus(), document.execCommand("insertText", false, `+browsertest.Quote(text)+`)`)
}

func TestWritingInABrowser(t *testing.T) {
	w := uatest.NewWorld(t)
	net := uatest.OpenInternet(t, w.A)
	w.Bob.OK(w.Bob.AddContact(w.Bob.Ctx, w.Alice.Address()))
	w.Alice.OK(w.Alice.AddContact(w.Alice.Ctx, w.Bob.Address()))
	tab := browsertest.Open(t, webtest.Serve(w.Alice).Link())
	tab.Click("a", "Write")
	tab.Sees("h1", "New message")
	tab.Inspect("compose-empty")

	write(tab, "[name=to]", "bo")
	tab.Await(`document.querySelector("#suggested option")?.value === "bob@b.example, "`)
	write(tab, "[name=to]", "b@b.example, carol@c.exa")
	tab.Sees(".way-sealed", "bob@b.example")
	if asked := browsertest.Eval[string](tab, `document.getElementById("routes").innerText`); strings.Contains(asked, "carol") {
		t.Errorf("half an address was looked up: %s", asked)
	}
	write(tab, "[name=to]", "mple; gardn")
	write(tab, "[name=subject]", "Plans for the spring")
	write(tab, "textarea", "Here is the plan.")
	tab.Sees(".way-ordinary", "carol@c.example")
	tab.Sees(".way-wrong", "gardn")

	plan, path := noise(600_000), filepath.Join(t.TempDir(), "plan <b>2027.bin")
	check.OK(t, os.WriteFile(path, []byte(plan), 0o600))
	browsertest.Eval[bool](tab, holdUploads)
	tab.Attach("[name=upload]", path)
	browsertest.Eval[bool](tab, giveFile+`("drop", "cancelled.txt", "no")`)
	browsertest.Eval[bool](tab, giveFile+`("paste", "`+strings.Repeat("מסמך", 30)+`.txt", "removed")`)
	tab.Sees("#uploads progress", "")
	tab.Inspect("compose-uploading")
	tab.Click("button", "Cancel cancelled.txt")
	browsertest.Eval[bool](tab, "release(), true")
	tab.Click("#files button", "Remove מסמך")
	tab.Await(`progress === 1 && document.querySelectorAll(".composer-files li").length === 1`)

	tab.Click("button", "Send")
	tab.Sees(".refusal", "correct or remove the recipient gardn")
	tab.Sees(".way-wrong", `"gardn" is not an address`)
	tab.Inspect("compose-refused")

	// The last keys are saved by nothing but the reload.
	tab.Await(`!document.querySelector("textarea").readOnly`)
	browsertest.Eval[bool](tab, `{
		const { to, text } = document.getElementById("composer").elements;
		to.value = to.value.replace("gardn", "");
		text.value += " Yours, Alice";
		text.dispatchEvent(new Event("input", { bubbles: true }));
		window.old = true;
		setTimeout(() => location.reload());
	} true`)
	tab.Await(`!window.old && document.querySelector("textarea").value === "Here is the plan. Yours, Alice" && !document.getElementById("composer").inert`)
	check.Equal(t, "the subject", tab.Value("[name=subject]"), "Plans for the spring")
	tab.Sees("#files li", "plan <b>2027.bin")
	tab.Await(routesSeen)
	tab.Click("summary", "Cc")
	tab.Inspect("compose")

	// Sending waits for an upload.
	browsertest.Eval[bool](tab, holdUploads)
	browsertest.Eval[bool](tab, giveFile+`("drop", "late.txt", "late")`)
	browsertest.Eval[bool](tab, `document.querySelector("textarea").focus(), true`)
	tab.Do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
	tab.Sees("#saved", "Waiting for the files")
	browsertest.Eval[bool](tab, "release(), true")
	tab.Sees("#note", "Sent")
	check.Equal(t, "where it leads", browsertest.Eval[string](tab, "location.pathname"), link.Home)

	m := arrived(w.Bob, ua.Inbox)
	_, text := opened(w.Bob, m.ID)
	if files := w.Bob.Attachments(m.ID); text != "Here is the plan. Yours, Alice" || len(files) != 2 || string(files["plan <b>2027.bin"]) != plan || string(files["late.txt"]) != "late" {
		t.Errorf("got %q with %d files", text, len(files))
	}
	check.Eventually(t, "all is delivered", func() bool {
		w.Alice.MustSync()
		return check.Must(desk.New(w.Alice.Agent).Find(m.ID))(t).Sent.Status().Settled()
	})
	net.Carried(t, "carol@c.example")
	w.Alice.Has(ua.Drafts)

	original := w.Bob.Deliver("שלום <i>"+strings.Repeat("Donaudampfschiff", 8), w.Alice.Addr())
	w.Alice.MustSync()
	tab.Go(link.Reply(desk.Original{ID: original}))
	tab.Await(routesSeen)
	write(tab, "textarea", "Thank you.")
	tab.Sees("#saved", "Saved")
	tab.Inspect("compose-reply")
	if text := tab.Value("textarea"); !strings.HasPrefix(text, "Thank you.\n\nOn ") {
		t.Errorf("the answer is %q", text)
	}
	arrived(w.Alice, ua.Drafts)
	address := browsertest.Eval[string](tab, "location.href")
	tab.Click("button", "Discard")
	tab.Click("dialog button", "Discard")
	tab.Sees("#note", "discarded")
	w.Alice.Has(ua.Drafts)
	tab.Go(address)
	tab.Inspect("compose-ended")
}
