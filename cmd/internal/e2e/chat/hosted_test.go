package chat

import (
	"fmt"
	"strings"
	"testing"

	"example.org/ums/gateways/irc/irctest"
	"example.org/ums/internal/check"
)

func TestWhatWasEchoedSurvivesAKillAndIsReplayed(t *testing.T) {
	o := newOffice(t, "alice", "bob")
	alice, bob := o.connect("alice", "echo-message"), o.connect("bob")
	alice.Ask("JOIN #ops")
	bob.Ask("JOIN #ops")
	alice.Send("PRIVMSG #ops :heard")
	bob.Want(`:heard$`)
	bob.Quit()

	var texts []string
	for i := range 300 {
		texts = append(texts, fmt.Sprint("line ", i))
	}
	alice.Send("PRIVMSG #ops :"+strings.Join(texts, "\r\nPRIVMSG #ops :"), "PRIVMSG bob :private")
	alice.Want(`:private$`)
	o.Kill()
	o.serve()

	bob = o.connect("bob", "server-time")
	var public, private []string
	for len(public) < len(texts) || len(private) == 0 {
		if line := bob.Want(` PRIVMSG `); line.Params[0] == "#ops" {
			public = append(public, line.Text())
		} else {
			private = append(private, line.Text())
		}
	}
	check.Same(t, "the room", public, texts)
	check.Same(t, "the private messages", private, []string{"private"})
	check.Same(t, "the history", irctest.Texts(bob.Ask("CHATHISTORY LATEST #ops * 2")), texts[298:])
}

func TestHostedUsersRunARoomOfTheirOwn(t *testing.T) {
	o := newOffice(t, "alice", "bob")
	alice, bob := o.connect("alice", "message-tags"), o.connect("bob", "message-tags")
	alice.Send("JOIN #plans +private", "TOPIC #plans :Lunch", "PRIVMSG #plans :where?", "INVITE bob #plans")
	bob.Want(`^:alice!\S+ INVITE bob :#plans$`)
	bob.Send("JOIN #plans")
	bob.Want(` 332 bob #plans :Lunch$`)
	question := bob.Want(`^:alice!\S+ PRIVMSG #plans :.*where\?$`).Tag("msgid")
	alice.Want(`^:bob!\S+ JOIN #plans$`)
	bob.Send("@+draft/reply=" + question + " PRIVMSG #plans :here")
	check.Equal(t, "what it answers", alice.Want(`^:bob!\S+ PRIVMSG #plans :here$`).Tag("+draft/reply"), question)

	id := o.carol.Send("ops", "-m", "passed on", "--wait").ID
	dave := o.AddUser("dave")
	dave.Ums("accept", "ops")
	dave.Ums("new", "room", "best", "--org")
	dave.Ums("forward", id, "best")
	bob.Send("JOIN #best")
	bob.Want(`^:carol!\S+ PRIVMSG #best :.*\[via dave\] passed on$`)

	alice.Send("KICK #plans bob")
	bob.Want(`^:alice!\S+ KICK #plans bob `)
	alice.Ask("PRIVMSG #plans :behind his back", "PRIVMSG bob :sorry")
	check.Same(t, "what bob still hears", irctest.Texts(bob.Until(`:sorry$`)), []string{"sorry"})
}

func TestWhatWasWrittenAndNeverReadComesAgain(t *testing.T) {
	o := newOffice(t, "alice", "bob")
	alice, bob, phone := o.connect("alice"), o.connect("bob"), o.connect("bob")
	alice.Ask("JOIN #ops")
	bob.Ask("JOIN #ops")
	phone.Want(` 366 `)
	alice.Ask("PRIVMSG #ops :one", "PRIVMSG #ops :two")
	phone.Want(`:two$`)
	phone.Quit()
	check.Must(bob.Conn.Read(make([]byte, 1)))(t)
	check.OK(t, bob.Conn.Close())
	check.Same(t, "the replay", irctest.Texts(o.connect("bob", "server-time").Until(`:two$`)), []string{"one", "two"})
}
