package mail_test

import (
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

func TestReadingFilingAndSearchingInABrowser(t *testing.T) {
	w := uatest.NewStrangers(t)
	alice, bob := w.Alice, w.Bob
	erin := uatest.Join(t, w.B, w.B.AddUser("erin"))
	alice.OK(alice.AddContact(alice.Ctx, bob.Address()))
	bob.OK(bob.AddContact(bob.Ctx, alice.Address()))
	alice.OK(alice.CreateFolder("Receipts"))
	alice.MustAppend(ua.Inbox, "From: "+strings.Repeat("long", 15)+"@"+strings.Repeat("long.", 20)+"example\r\nSubject: <b>"+strings.Repeat("W", 200)+"\r\n\r\n"+strings.Repeat("w", 300))
	alice.MustAppend(ua.Inbox, "From: Noa <noa@c.example>\r\nSubject: שלום, מה נשמע?\r\nContent-Type: text/plain; charset=utf-8\r\n\r\nנתראה מחר בבוקר.", ua.Seen, ua.Flagged)
	check.Must(alice.NewTarget(target.Room, "garden", ua.TargetOptions{}))(t)
	check.Must(alice.NewTarget(target.Blog, "notes", ua.TargetOptions{}))(t)
	say(alice, "garden", "The tomatoes are in. Who has the hose?")
	erin.Delivered(erin.Send(erin.Ctx, draft("We met at the fair", "You asked about our seed library.", alice.Addr())))
	asked := alice.Delivered(alice.Send(alice.Ctx, draft("Plan for the spring", "Shall we order the seeds this week?\n\nThe list is the same as last year's.", bob.Addr())))
	bob.MustSync()
	answer := bob.Delivered(bob.Reply(bob.Ctx, asked, draft("", "Yes, and some rhubarb.\n\n> Shall we order the seeds this week?")))

	tab := browsertest.Open(t, webtest.Serve(alice).Link())
	tab.Sees(".mail-row", "some rhubarb")
	say(bob, alice.Addr(), "Are you there?", "The van is outside")
	tab.Sees(".mail-row", "The van is outside")
	tab.Inspect("everything")

	tab.Type(".side-search input", "rhubarb\r")
	tab.Sees("main", "1 message found")
	tab.Inspect("search")
	tab.Click(".mail-row a", "")
	tab.Sees(".mail-body", "some rhubarb")
	tab.Inspect("thread")
	tab.Click("#m-"+asked.String()+" > summary", "")
	tab.Sees(".mail-body", "same as last year")
	tab.Press("s")
	tab.Sees("[aria-pressed=true]", "")
	check.Equal(t, "the star", alice.MustMessage(answer).Has(ua.Flagged), true)
	bob.Delivered(bob.Reply(bob.Ctx, asked, draft("", "And leeks.")))
	tab.Sees(".mail-body", "And leeks.")

	tab.Go(link.Folder(ua.Inbox))
	tab.Press("jx")
	tab.Await(`document.getElementById("tick-all").indeterminate`)
	tab.Inspect("inbox")
	tab.Press("e")
	tab.Sees("#note", "2 messages moved to Archive")
	tab.Press("z")
	tab.Sees("#note", "2 messages moved to Inbox")
	tab.Press("je")
	tab.Sees("#note", "2 messages moved to Archive")

	// A key acts on the row in focus and no other, and the focus outlasts that.
	const focused = `[...document.querySelectorAll("[data-row]")].indexOf(document.activeElement)`
	tab.Await(focused + ` === 0`)
	tab.Press("v\x1bj")
	tab.Await(focused + ` === 1 && !document.querySelector("[name=ids]:checked")`)
	tab.Press("s")
	tab.Await(focused + ` === 1 && !document.querySelector("[name=ids]:checked, .mail-row:nth-child(2) .mail-star")`)
	tab.Press("k#")
	tab.Sees("#note", "moved to Trash")

	w.B.Stop()
	check.Must(alice.Cancel(alice.Ctx, alice.Start("the order", bob.Addr()).ID.String()))(t)
	alice.Start("the harvest", bob.Addr())
	for name, path := range map[string]string{
		"requests": link.Folder(ua.Requests), "sent": link.Folder(ua.Sent), "folders": link.Folders,
		"request": link.Message(alice.MustList(ua.Requests)[0].ID), "awkward": link.Message(alice.MustList(ua.Inbox)[0].ID),
	} {
		tab.Go(path)
		tab.Inspect(name)
	}
}
