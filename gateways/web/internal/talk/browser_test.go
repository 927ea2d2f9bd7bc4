package talk_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"slices"
	"strings"
	"testing"

	"example.org/ums/gateways/web/browsertest"
	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

const (
	field    = "#say textarea"
	atBottom = `((s) => s.scrollHeight - s.scrollTop - s.clientHeight < 2)(document.getElementById("scroller"))`
	// meddle puts a test between the page and its posts of lines.
	meddle = `((real) => { window.fetch = (to, how) => to === "/talk/say" ? window.say(() => real(to, how)) : real(to, how); return true })(window.fetch)`
)

func run(tab *browsertest.Tab, statements string) {
	browsertest.Eval[bool](tab, "{"+statements+"}; true")
}

func TestTwoBrowsersChat(t *testing.T) {
	w := uatest.NewWorld(t)
	share(t, w.Alice.Agent, target.Room, "ops", ua.TargetOptions{}, w.Bob.Agent)
	alice := browsertest.Open(t, webtest.Serve(w.Alice).Link())
	alice.Go(ops)
	alice.Sees("#present", "1 online")
	bob := browsertest.Open(t, webtest.Serve(w.Bob).Link())
	bob.Go(ops)
	var said []string
	arrive := func(texts ...string) {
		t.Helper()
		said = append(said, texts...)
		shown := `[...document.querySelectorAll("#lines .prose")].map((e) => e.textContent).join("|") === ` + browsertest.Quote(strings.Join(said, "|"))
		bob.Await(shown)
		alice.Await(shown + ` && document.getElementById("unsent").hidden`)
	}

	alice.Press("Is anyone there?\r")
	arrive("Is anyone there?")
	bob.Click("[data-reply]", "")
	bob.Press("I am.\r")
	arrive("I am.")
	alice.Sees(".chat-parent", "Is anyone there?")
	alice.Sees("#present", "2 online")
	check.Eventually(t, "both have read all", func() bool { return unread(t, w.Alice.Agent, "ops")+unread(t, w.Bob.Agent, "ops") == 0 })

	// She types on while her first line is held up.
	run(alice, meddle+`; const held = new Promise((go) => window.release = go); window.say = (post) => held.then(post)`)
	alice.Press("one\rtwo\rtwo\rthree\r\rfo")
	run(alice, `window.release()`)
	alice.Press("ur\rfive\rhalf a li")
	arrive("one", "two", "two", "three", "four", "five")
	check.Equal(t, "the field", alice.Value(field), "half a li")
	for _, keys := range []string{"shiftKey: true", "isComposing: true"} {
		run(alice, `for (const [Kind, name] of [[KeyboardEvent, "keydown"], [InputEvent, "beforeinput"]]) {
			document.activeElement.dispatchEvent(new Kind(name, {key: "Enter", inputType: "insertLineBreak", `+keys+`}))
		}`)
		check.Equal(t, "the field after an Enter with "+keys, alice.Value(field), "half a li")
	}

	// The server takes a line, and its answer is lost.
	run(alice, `window.say = async (post) => { await post(); throw new TypeError("lost") }`)
	alice.Press("ne\rand the next\runfinished")
	alice.Sees("#unsent", "The server did not answer")
	alice.Sees("#unsent", "half a line")
	bob.Sees("#lines", "half a line")
	alice.Reload()
	arrive("half a line", "and the next")
	check.Equal(t, "the field after a reload", alice.Value(field), "unfinished")

	// The server refuses one.
	run(alice, `document.querySelector("#say textarea").value = "x".repeat(300 << 10)`)
	alice.Press("\rbehind it\r")
	alice.Sees("#unsent", "256 KiB at most")
	alice.Click("#unsent button", "Edit")
	check.Equal(t, "the field after a refusal", alice.Value(field) == strings.Repeat("x", 300<<10)+"\nbehind it", true)

	alice.Click(".chat-tools button", "Remove")
	alice.Click("#question button", "Remove")
	said = slices.Delete(said, 1, 2)
	arrive()
}

func TestAChatKeepsItsPlace(t *testing.T) {
	alice, bob := colleagues(t)
	share(t, alice.Agent, target.Room, "ops", ua.TargetOptions{}, bob.Agent)
	ids := tell(bob, "ops", numbered(1, 200)...)
	awaitMessage(alice, ids[199])
	check.OK(t, alice.MarkRead("ops", ids[:100]...))
	tab := browsertest.Open(t, webtest.Serve(alice).Link())
	tab.Go(ops)
	line := func(n int) string { return fmt.Sprintf(`document.getElementById("x-%s")`, ids[n-1]) }
	isUnread := func(n int) bool { return check.Must(alice.Post(t.Context(), "ops", ids[n-1]))(t).Unread }
	rule := `document.getElementById("new-rule")?.nextElementSibling.contains(` + line(101) + `)`

	tab.Await(`!` + line(101) + `.closest("[data-unread]") && ` + rule)
	check.Equal(t, "a line below the screen is unread", isUnread(140), true)
	run(tab, `getSelection().selectAllChildren(`+line(105)+`)`)
	before := browsertest.Eval[float64](tab, line(105)+`.getBoundingClientRect().top`)
	ids = append(ids, tell(bob, "ops", numbered(201, 205)...)...)
	check.Must(bob.Retract(t.Context(), ids[59]))(t)
	tab.Await(`!` + line(60))
	tab.Await(fmt.Sprintf(`Math.abs(%s.getBoundingClientRect().top - %v) < 1.5 && String(getSelection()) === "line 105" && %s`, line(105), before, rule))

	// Scrolling brings older lines, and lets go of those that are far away.
	tab.Await(`(document.getElementById("scroller").scrollTop = 0, ` + line(1) + ` && !` + line(150) + `)`)
	tab.Click("#down", "")
	tab.Await(line(205) + " && " + atBottom)
	ids = append(ids, tell(bob, "ops", numbered(206, 208)...)...)
	tab.Await(line(208) + " && !" + line(208) + `.closest("[data-unread]") && ` + atBottom)
	check.Equal(t, "a line that was skipped is unread", isUnread(160), true)
	tab.Click("#missed button", "Mark all read")
	tab.Await(`document.getElementById("missed").hidden`)
	check.Equal(t, "unread in the end", unread(t, alice.Agent, "ops"), 0)

	// Scrolled up a little, the view stays while more lines come than a page has.
	run(tab, `document.getElementById("scroller").scrollTop -= 100`)
	tab.Sees("#down", "")
	before = browsertest.Eval[float64](tab, line(195)+`.getBoundingClientRect().top`)
	ids = append(ids, tell(bob, "ops", numbered(209, 275)...)...)
	tab.Await(fmt.Sprintf(`!document.getElementById("later").hidden && Math.abs(%s.getBoundingClientRect().top - %v) < 1.5`, line(195), before))
	tab.Type(field, "Back again\r")
	tab.Await(`document.getElementById("lines").innerText.includes("Back again") && ` + atBottom)

	tab.Go(link.TalkAt("ops", ids[19]))
	tab.Await(`document.activeElement.contains(` + line(20) + `) && ((box) => box.top > 0 && box.bottom < innerHeight)(` + line(20) + `.getBoundingClientRect())`)
}

func chart(t *testing.T) []byte {
	picture := image.NewRGBA(image.Rect(0, 0, 360, 110))
	for x := range 360 {
		for y := range 110 {
			picture.Set(x, y, color.RGBA{225, 239, 235, 255})
			if y > 100-x/4 {
				picture.Set(x, y, color.RGBA{20, 105, 94, 255})
			}
		}
	}
	var encoded bytes.Buffer
	check.OK(t, png.Encode(&encoded, picture))
	return encoded.Bytes()
}

func TestPagesFitTheirScreens(t *testing.T) {
	const awkward = "<b>مرحبا بالعالم</b> Donaudampfschifffahrtsgesellschaftskapitänswitwenrentenversicherungsanstaltsgebäude"
	alice, bob := colleagues(t)
	share(t, alice.Agent, target.Room, "ops", ua.TargetOptions{Topic: "Keeping things running", Audience: target.Colleagues}, bob.Agent)
	share(t, alice.Agent, target.Room, awkward[:70], ua.TargetOptions{Topic: awkward})
	share(t, alice.Agent, target.Group, "dev", ua.TargetOptions{Topic: "Plans and questions"}, bob.Agent)
	share(t, alice.Agent, target.Blog, "news", ua.TargetOptions{Topic: "What has changed this week"}, bob.Agent)
	check.OK(t, bob.SetAway("At lunch until two"))
	check.OK(t, alice.AddContact(t.Context(), bob.Address()))
	bob.KeepRunning()

	question := tell(alice, "ops", "The backup ran long tonight.", "Does anyone know why? The log is at https://status.a.example/backup")[1]
	bob.Delivered(bob.Send(t.Context(), ua.Draft{To: []string{"ops"}, Subject: "Disk report", Text: strings.NewReader("The disk on db1 is 93% full."), Attachments: uatest.Attach("usage.png", chart(t))}))
	answer(bob, "ops", question, "That would be why.")
	awaitMessage(alice, tell(bob, "ops", awkward, "שלום, אני מטפל בזה")[1])
	plan := write(alice, "dev", "Release plan for January", "I suggest that we freeze on Friday.")
	write(bob, "dev", awkward, awkward)
	write(bob, "dev", "Who has the spare key?", "The one for the server room is not on its hook.")
	answer(alice, "dev", answer(bob, "dev", plan, "Friday is too soon for the importer."), "Monday, then.")
	write(alice, "news", awkward, awkward)
	write(alice, "news", "The new office opens on Monday", strings.Repeat("The desks have come, the network is up, and the kitchen has a kettle. Bring your badge on the first day, since the doors are locked until nine.\n\n", 2))
	write(bob, alice.Addr(), "Lunch", "Are you free at noon?")
	bob.Delivered(bob.SendInvite(t.Context(), check.Must(bob.NewTarget(target.Room, "den", ua.TargetOptions{}))(t).Name, target.Rights{}, alice.Addr()))

	tab := browsertest.Open(t, webtest.Serve(alice).Link())
	tab.Go(ops)
	tab.Sees("#present", "2 online")
	tab.Sees(".chat-files img", "")
	tab.Inspect("room")
	tab.Click("#present summary", "")
	tab.Sees("#present", "At lunch until two")
	run(tab, meddle+`; window.say = () => Promise.reject(new TypeError("lost"))`)
	tab.Type(field, "On it\r")
	tab.Sees("#unsent", "did not answer")
	tab.Click("[data-reply]", "")
	run(tab, `document.execCommand("insertText", false, "It should be quicker tomorrow, once the old logs have gone from both of the database servers.")`)
	tab.Await(`document.querySelector("#present details").open = true`)
	tab.Inspect("room-busy")
	run(tab, `sessionStorage.clear()`)
	for _, page := range []struct{ picture, name, text string }{
		{"empty", awkward[:70], "Nothing has been said"}, {"person", bob.Addr(), "See the invite"}, {"group", "dev", "Monday, then."}, {"blog", "news", "kettle"},
	} {
		tab.Go(link.Talk(page.name))
		tab.Sees("main", page.text)
		tab.Inspect(page.picture)
	}
}
