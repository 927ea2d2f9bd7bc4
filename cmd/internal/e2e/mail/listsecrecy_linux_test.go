package mail

import (
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestNoListMailReachesTheServersDisk(t *testing.T) {
	s := newListSite(t, "--moderated")
	s.subscribe(stranger)
	s.out.setBusy(true)
	for _, size := range []int{1000, 400_000} {
		check.OK(t, s.write(stranger, devList, confidential(stranger, devList, size)))
	}
	s.wantNoPlaintext("while mail is held")
	for _, held := range rig.Decode[rig.Message](t, s.alice.Ums("list", "held", "dev", "--json")) {
		rig.WantContains(t, s.alice.Ums("list", "held", "dev", held.ID), secretFile)
		s.alice.Ums("list", "approve", "dev", held.ID)
	}
	rig.Await(t, "both are queued", func() bool { return len(s.alice.Ls("dev")) == 2 && s.Umsd("queue") != "" })
	s.Kill()
	s.wantNoPlaintext("while it is queued")
}
