package disks

import (
	"errors"
	"net/textproto"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestAFullDiskDefersSendersAndLetsUsersReadAndDelete(t *testing.T) {
	t.Parallel()
	for name, free := range map[string]int64{"at the headroom": 100 << 20, "at zero": 0} {
		t.Run(name, func(t *testing.T) {
			s, other := newSite(t), rig.NewServer(t, "b.example")
			s.Umsd("peer", "add", other.Umsd("link"))
			other.Umsd("peer", "add", s.Umsd("link"))
			other.Serve()
			alice, bob := s.AddUser("alice"), other.AddUser("bob")
			file := rig.RandomFile(t, "file", rig.Large)
			bob.Send(alice.Address, "-s", "before", "-m", "hello", "--attach", file, "--wait")
			check.OK(t, s.offer(byAppend, large))
			check.OK(t, s.offer(byMX, small))

			s.disk.Fill(free)
			for _, by := range []way{byMX, bySubmission} {
				for _, size := range []int{small, large} {
					err := s.offer(by, size)
					if reply, ok := errors.AsType[*textproto.Error](err); !ok || reply.Code != 452 {
						t.Errorf("mail of %d bytes: got %v, want 452", size, err)
					}
				}
			}
			bob.Send(alice.Address, "-s", "from afar", "-m", "hello")
			rig.Await(t, "the peer is deferred", func() bool { return strings.Contains(other.Umsd("queue"), "nearly full") })
			local := alice.Start("send", bob.Address, "-s", "from here", "-m", "hello")
			<-local.Exited
			rig.WantContains(t, local.Stdout.String()+local.Stderr.String(), "nearly full")

			s.Stop()
			s.serve()
			before := rig.Only(t, alice.Ls())
			alice.WantAttachment(before.ID, file)
			alice.Start("rm", before.ID, "--yes").Exits(0)
			s.wantAllConfirmed()
			check.OK(t, s.withIMAP(func(client *imapclient.Client) error {
				_, err := client.Select("INBOX", nil).Wait()
				deleted := &imap.StoreFlags{Op: imap.StoreFlagsAdd, Silent: true, Flags: []imap.Flag{imap.FlagDeleted}}
				return errors.Join(err, client.Store(imap.UIDSet{{Start: 1}}, deleted, nil).Close(), client.Expunge().Close())
			}))
			clear(s.confirmed)
			rig.Await(t, "deleting has freed the chunk files", func() bool { return len(rig.FilesIn(s.Dir+"/bodies")) == 0 })

			s.disk.Heal()
			check.OK(t, s.offer(byMX, large))
			check.OK(t, s.offer(bySubmission, small))
			s.wantAllConfirmed()
			other.Umsd("queue", "retry") // It would try by itself, after a pause.
			alice.AwaitDelivery()
			bob.AwaitDelivery()
			check.Equal(t, "alice's mail", rig.Only(t, alice.Ls()).Subject, "from afar")
			check.Equal(t, "bob's mail", rig.Only(t, bob.Ls()).Subject, "from here")
			s.WantClean()
		})
	}
}

func TestAServerStartsAndServesWithNoReserveLeft(t *testing.T) {
	s := newSite(t)
	alice := s.AddUser("alice")
	alice.Send(alice.Address, "-s", "before", "-m", "hello", "--wait")
	check.OK(t, s.offer(byMX, large))
	s.wantAllConfirmed()
	s.disk.Fill(0)
	rig.Await(t, "the reserve is given up", func() bool { return strings.Contains(s.Stderr.String(), "its reserve is given up") })
	s.Stop()
	s.disk.Fill(0)
	s.serve()
	s.wantAllConfirmed()
	phone := alice.Recovered()
	alice.Ums("rm", rig.Only(t, phone.Ls()).ID, "--yes")
	check.Equal(t, "mail left", len(phone.Ls()), 0)
	s.WantClean()
}
