package targets_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

const refused = http.StatusUnprocessableEntity

// enlist makes a target of one user's, and has another accept an invite.
func enlist(owner, member *uatest.Device, kind target.Kind, name string, options ua.TargetOptions) {
	owner.T.Helper()
	check.Must(owner.NewTarget(kind, name, options))(owner.T)
	check.Must(member.Accept(member.Ctx, check.Must(owner.Invite(owner.Ctx, name, target.Rights{}))(owner.T), ""))(owner.T)
	member.MustSync()
	check.Eventually(owner.T, "the owner knows of the member", func() bool {
		owner.MustSync()
		return len(check.Must(owner.Members(name))(owner.T)) == 2
	})
}

func TestMakingEveryKind(t *testing.T) {
	w := uatest.NewWorld(t)
	c := webtest.Serve(w.Alice).LogIn()
	made := 0
	for _, input := range c.Get(link.New).All("input") {
		if kind := webtest.Attribute(input, "value"); webtest.Attribute(input, "name") == "kind" {
			c.Post(link.New, "kind", kind, "name", " my "+kind, "keep", "168h", "topic", "<b>Beans\tand peas").Is(http.StatusOK).Says("<b>Beans and peas")
			got, want := check.Must(w.Alice.KnownTarget("my "+kind))(t), 7*24*time.Hour
			if got.Kind == target.Live {
				want = 0
			}
			check.Equal(t, "kind", string(got.Kind), kind)
			check.Equal(t, "retention", got.Retention.Duration(), want)
			check.Equal(t, "audience", got.Terms.Audience, target.Invitees)
			made++
		}
	}
	check.Equal(t, "kinds", made, 10)
	c.Get(link.About("my mailbox")).Says("Who can read The owner, and", "For 7 days")
	c.Post(link.New, "kind", "room", "name", "My Room").Is(refused).Says("is taken")
	c.Post(link.New, "kind", "room", "name", "x", "audience", "friends").Is(http.StatusBadRequest)
	c.Get(link.About("x")).Is(http.StatusNotFound)
}

func TestJoiningByNameAndByPastedInvite(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := uatest.Join(t, w.A, w.A.AddUser("carol"))
	check.Must(carol.NewTarget(target.Room, "ops", ua.TargetOptions{Audience: target.Colleagues}))(t)
	check.Must(w.Bob.NewTarget(target.Blog, "ops", ua.TargetOptions{Audience: target.Anyone}))(t)
	check.Must(w.Bob.NewTarget(target.Group, "plans", ua.TargetOptions{}))(t)
	carol.MustSync()
	w.Bob.MustSync()
	c := webtest.Serve(w.Alice).LogIn()

	c.Shows(link.Join, "ops Join")
	c.Post(link.New, "kind", "room", "name", "ops", "audience", "colleagues").Is(refused).Says("has something open")
	c.Post(link.Join, "invite", "ops")
	c.Shows(link.Join, "nothing more to join")
	c.Post(link.Join, "invite", "ops@b.example").Is(refused).Says(`The name "ops" is taken`)
	c.Post(link.Join, "invite", "ops@b.example", "as", "his")
	c.Get(link.About("his")).Says("Blog at b.example", "Who can read Anyone, and any server")

	invite := check.Must(w.Bob.Invite(w.Bob.Ctx, "plans", target.Rights{}))(t).Link()
	c.Post(link.Join, "invite", "Here: "+invite[:70]).Is(refused).Says("cut short").Lacks(invite[11:70])
	c.Post(link.Join, "invite", "> Do come:\r\n> "+invite[:70]+"\r\n> "+invite[70:]+"\r\n> Bob")
	c.Post(link.Join, "invite", invite, "as", "again").Is(refused).Says(`call it "plans"`)
	c.Get(link.About("plans")).Says("Leave this group").Lacks("/about/manage")
	for _, act := range []string{"remove", "handover", "topic", "keys", "close", "destroy", "follow", "held"} {
		c.Post("/about/"+act, "name", "plans", "sure", "plans").Is(http.StatusForbidden)
	}
	c.Post("/about/leave", "name", "plans").Says("You have left")
	check.Is(t, "after leaving", check.Err(w.Alice.KnownTarget("plans")), wire.NotFound)
}

func TestAnInviteIsMadeOnlyWhenAskedForAndGoesOnlySealed(t *testing.T) {
	w := uatest.NewWorld(t)
	internet := uatest.OpenInternet(t, w.A)
	check.Must(w.Alice.NewTarget(target.Room, "garden", ua.TargetOptions{}))(t)
	alice, bob := webtest.Serve(w.Alice).LogIn(), webtest.Serve(w.Bob).LogIn()
	alice.Get(link.About("garden")).Lacks("ums-invite-")
	alice.Get("/about/link?name=garden&rights=read").Lacks("ums-invite-")
	shown := alice.Post("/about/link", "name", "garden", "rights", "read")
	check.Equal(t, "rights", check.Must(target.ParseInvite(shown.Texts("code")[0]))(t).Secrets().Rights(), target.Rights{Read: true})
	check.Equal(t, "QR codes", len(shown.All(".qr")), 1)

	alice.Post("/about/invite", "name", "garden", "rights", "post", "to", "bob@b.example, gone@b.example").Says("Nobody was invited", "gone@b.example has no ums account")
	alice.Post("/about/invite", "name", "garden", "rights", "post", "to", "Bob <BOB@b.example>,").Says("Invited bob@b.example.")
	w.Bob.AwaitMessages(ua.Inbox, 1)
	internet.Carried(t)
	id := w.Bob.MustList(ua.Inbox)[0].ID
	bob.Shows(link.Invitation(id), "To the room garden").Says("alice@a.example", "You may post").Lacks("ums-invite-")
	check.Equal(t, "targets after a look", len(check.Must(w.Bob.Targets())(t)), 0)
	bob.Post(link.Join, "message", id.String()).Says("Write to it")
	bob.Post("/about/link", "name", "garden", "rights", "read").Is(http.StatusForbidden)
}

func TestModeration(t *testing.T) {
	w := uatest.NewWorld(t)
	enlist(w.Alice, w.Bob, target.Room, "garden", ua.TargetOptions{})
	c := webtest.Serve(w.Alice).LogIn()
	now := func() ua.Target { return check.Must(w.Alice.KnownTarget("garden"))(t) }
	c.Post("/about/topic", "name", "garden", "topic", "Beans").Says("Topic Beans", "bob@b.example")

	first := now().ID
	c.Post("/about/keys", "name", "garden").Says("new keys", "bob@b.example")
	check.Equal(t, "it has its first keys", now().ID == first, false)
	c.Post("/about/remove", "name", "garden", "member", w.Bob.Addr()).Says("Removed bob@b.example.", "new keys", "Members 1")
	check.Eventually(t, "bob is out", func() bool { w.Bob.MustSync(); return check.Must(w.Bob.KnownTarget("garden"))(t).Removed })

	c.Post("/about/close", "name", "garden").Says("This room is closed").Lacks("Read and post")
	c.Post("/about/destroy", "name", "garden", "sure", "yes").Is(refused).Says("type its name")
	check.Equal(t, "phase", now().Terms.Phase, target.Closed)
	c.Post("/about/destroy", "name", "garden", "sure", "Garden").Says("Destroyed the room")
	check.Is(t, "afterwards", check.Err(w.Alice.KnownTarget("garden")), wire.NotFound)
}

func TestHandingOver(t *testing.T) {
	w := uatest.NewWorld(t)
	enlist(w.Alice, w.Bob, target.Group, "plans", ua.TargetOptions{})
	alice, bob := webtest.Serve(w.Alice).LogIn(), webtest.Serve(w.Bob).LogIn()
	bob.Get(link.About("plans")).Lacks("Take over")
	alice.Post("/about/handover", "name", "plans", "member", w.Bob.Addr()).Says("You have offered it to bob@b.example")
	bob.Shows(link.About("plans"), "Take over")
	bob.Post("/about/takeover", "name", "plans").Says("Accepted.")
	check.Eventually(t, "it is bob's", func() bool {
		w.Alice.MustSync()
		w.Bob.MustSync()
		return check.Must(w.Bob.KnownTarget("plans"))(t).Owner
	})
	bob.Get(link.About("plans")).Says("it is yours").Lacks("Take over")
}

func TestADigestTakesAPrivateSourceOnlyIfThatIsMeant(t *testing.T) {
	w := uatest.NewWorld(t)
	check.Must(w.Alice.NewTarget(target.Digest, "best", ua.TargetOptions{}))(t)
	check.Must(w.Alice.NewTarget(target.Forum, "hall", ua.TargetOptions{}))(t)
	c := webtest.Serve(w.Alice).LogIn()
	follows := func() bool {
		return slices.ContainsFunc(check.Must(w.Alice.Sources("best"))(t), func(s ua.Target) bool { return s.Name == "hall" })
	}
	check.Same(t, "candidates", c.Get("/about/manage?name=best").Texts("option"), []string{"hall"})
	c.Post("/about/follow", "name", "best", "source", "hall").Is(refused).Says("is not public")
	check.Equal(t, "follows unasked", follows(), false)
	c.Post("/about/follow", "name", "best", "source", "hall", "agreed", "on").Says("Stop following")
	check.Equal(t, "follows", follows(), true)
	c.Post("/about/unfollow", "name", "best", "source", "hall").Lacks("Stop following")
	check.Equal(t, "still follows", follows(), false)
}

func TestPagesOpenWhileTheServerIsAway(t *testing.T) {
	w := uatest.NewWorld(t)
	enlist(w.Alice, w.Bob, target.Room, "garden", ua.TargetOptions{})
	c := webtest.Serve(w.Alice).LogIn()
	w.A.Stop()
	c.Shows(link.About("garden"), "Who is online cannot be shown now").Says("bob@b.example")
	c.Get(link.Join).Is(http.StatusOK).Says("cannot be listed now")
}
