package rig

import "testing"

// AwaitRing returns once all of some servers have taken their parts of one ring.
func AwaitRing(t *testing.T, servers ...*Server) {
	t.Helper()
	type status struct{ Directory struct{ Members, Behind int } }
	for _, s := range servers {
		Await(t, s.Domain+" has its part of the ring", func() bool {
			ring := Only(t, Decode[status](t, s.Start("status", "--json").Exits(0))).Directory
			return ring.Members == len(servers) && ring.Behind == 0
		})
	}
}
