package shelf_test

import (
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/enrol"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/uatest"
)

func TestAnOlderCacheGainsItsConversationsAndKeepsItsNumbers(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	check.Must(alice.NewTarget(target.Room, "ops", ua.TargetOptions{}))(t)
	check.Must(bob.Accept(bob.Ctx, check.Must(alice.Invite(alice.Ctx, "ops", target.Rights{}))(t), ""))(t)
	check.Must(alice.Say(alice.Ctx, "ops", ua.Line{Text: "one"}, ua.Line{Text: "two"}))(t)
	mail := alice.Delivered(alice.SendRaw(alice.Ctx, []string{bob.Addr()}, strings.NewReader("Message-ID: <m@x>\r\n\r\nprivate")))
	check.Eventually(t, "all has come", func() bool {
		bob.MustSync()
		return bob.MustFolder("ops").Messages == 2 && bob.MustFolder(ua.Inbox).Messages == 1
	})
	before, copies := check.Must(bob.Conversations())(t), bob.Copies("ops")

	ring := check.Must(keyring.Read(filepath.Join(bob.Dir, enrol.KeyringFile), nil))(t)
	raw := check.Must(device.Open(device.Config{Dir: bob.Dir, Ring: ring}))(t)
	bob.OK(raw.Apply(func(s device.Tx) { s.Downgrade() }))
	raw.Close()
	check.Equal(t, "posts in the older cache", len(check.Must(bob.History(bob.Ctx, "ops", ua.Span{}))(t)), 0)

	bob.Reopen()
	check.Same(t, "conversations", check.Must(bob.Conversations())(t), before)
	check.Same(t, "copies", bob.Copies("ops"), copies)
	check.Equal(t, "by its Message-ID", check.Must(bob.FindMessageID("m@x", ""))(t), mail)
}
