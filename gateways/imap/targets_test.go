package imap_test

import (
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/ua"
)

func TestARoomIsAFolder(t *testing.T) {
	b := newBridge(t)
	bob := join(t, b.home, b.home.AddUser("bob"))
	check.Must(bob.NewTarget(target.Room, "ops", ua.TargetOptions{}))(t)
	check.Must(b.Accept(t.Context(), check.Must(bob.Invite(t.Context(), "ops", target.Rights{}))(t), ""))(t)
	c := b.client("ENABLE IMAP4rev2", "SELECT ops")
	c.check(`LIST "" ops`, `* LIST … "ops"`)
	c.say("a IDLE")
	c.hear("+ …")
	post := check.Must(bob.SendTexts(t.Context(), []string{"ops"}, "", "It is full."))(t)[0]
	c.hear("* 1 EXISTS")
	c.say("DONE")
	c.hear("a OK …")
	if heard := strings.Join(c.do("FETCH 1 BODY.PEEK[TEXT]"), "\n"); !strings.Contains(heard, "It is full.") {
		t.Errorf("the post is served as %q", heard)
	}
	c.do("CREATE kept", "COPY 1 kept", "APPEND kept "+literal("Reply-To: ops@c.example\r\n\r\n"))
	kept := b.client("SELECT kept")
	kept.check("SEARCH HEADER Reply-To OPS", "* SEARCH 1 2")
	kept.check("SEARCH HEADER Reply-To reply.ums.invalid TO ops", "* SEARCH 1")
	kept.check("SEARCH TO undisclosed", "* SEARCH")

	c.say("a IDLE")
	c.hear("+ …")
	check.OK(t, bob.Sync(t.Context()))
	check.Must(bob.Retract(t.Context(), post.ID))(t)
	c.hear("* 1 EXPUNGE")
	check.Must(b.Leave(t.Context(), "ops"))(t)
	c.hearEnd("* BYE …")
	b.client().check(`LIST "" ops`)
}
