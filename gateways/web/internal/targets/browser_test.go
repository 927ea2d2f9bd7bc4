package targets_test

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

func TestMakingInvitingAndAcceptingInABrowser(t *testing.T) {
	w := uatest.NewWorld(t)
	openList(t, w, uatest.OpenInternet(t, w.A), "A question about the release", strings.Repeat("Buy", 40))
	check.Must(w.Alice.AddSubscriber(t.Context(), "dev@a.example", "dave@d.example"))(t)
	carol := uatest.Join(t, w.A, w.A.AddUser("carol"))
	awkward := "<i>גינה</i> " + strings.Repeat("long", 18)
	for _, name := range []string{"ops", awkward} {
		check.Must(carol.NewTarget(target.Room, name, ua.TargetOptions{Audience: target.Colleagues, Topic: awkward}))(t)
	}
	carol.MustSync()
	tab := browsertest.Open(t, webtest.Serve(w.Alice).Link())

	tab.Go(link.New)
	tab.Type("[name=name]", "dev")
	tab.Type("[name=topic]", "What to plant this spring")
	tab.Inspect("new")
	tab.Click("button", "Make it")
	tab.Sees(".refusal", "is taken")
	tab.Type("[name=name]", "\b\b\bgarden\r")
	tab.Sees("dd", "What to plant this spring")

	tab.Click("button", "QR code")
	tab.Sees("svg.qr + div code", "ums-invite-")
	tab.Inspect("link")
	invite := check.Must(target.ParseInvite(browsertest.Eval[string](tab, `document.querySelector("code").textContent`)))(t)
	tab.Click("a", "Done")
	tab.Sees("h2", "Members")
	for _, d := range []*uatest.Device{w.Bob, carol} {
		check.Must(d.Accept(d.Ctx, invite, ""))(t)
		d.KeepRunning()
		tab.Sees("#members li", d.Addr())
	}
	tab.Inspect("about")
	tab.Click("summary", "More for carol")
	tab.Click("button", "Remove")
	tab.Sees("dialog", "Everyone else gets new keys")
	tab.Inspect("remove")
	tab.Click("dialog button", "Remove")
	tab.Sees("#note", "Removed carol@a.example")

	check.Must(w.Bob.NewTarget(target.Group, "dev", ua.TargetOptions{Topic: "The allotments by the river"}))(t)
	id := w.Bob.Delivered(w.Bob.SendInvite(w.Bob.Ctx, "dev", target.Rights{}, w.Alice.Addr()))
	check.Eventually(t, "the invite has come", func() bool { return check.Err(w.Alice.Message(id)) == nil })
	tab.Go(link.Invitation(id))
	tab.Sees("main", "bob@b.example")
	tab.Inspect("invitation")
	tab.Type("[name=as]", "allotments\r")
	// The list is live, and may show it before the form has led on to the next page.
	tab.Await(`!location.href.includes("` + id.String() + `")`)
	tab.Sees("#places a", "allotments")
	check.Equal(t, "the home of what was joined", check.Must(w.Alice.KnownTarget("allotments"))(t).Home, "b.example")

	check.Must(w.Alice.NewTarget(target.Digest, "best", ua.TargetOptions{Audience: target.Anyone}))(t)
	w.Alice.OK(w.Alice.Follow("best", "allotments", true))
	check.Must(w.Alice.Accept(t.Context(), check.Must(w.Alice.OpenInvite(t.Context(), awkward))(t), ""))(t)
	held := check.Must(w.Alice.HeldMail(t.Context(), "dev@a.example"))(t)[0]
	for name, path := range map[string]string{
		"join": link.Join, "awkward": link.About(awkward), "manage": "/about/manage?name=best",
		"list": listPage, "held": "/about/held?name=dev&id=" + held.ID.String(),
	} {
		tab.Go(path)
		tab.Inspect(name)
	}
}
