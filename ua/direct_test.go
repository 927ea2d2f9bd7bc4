package ua_test

import (
	"testing"

	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestAnUncachedListIsReadFromEveryHome(t *testing.T) {
	w := uatest.NewWorld(t)
	c := tatest.Start(t, "c.example")
	tatest.Connect(c, w.A)
	tatest.Connect(c, w.B)
	carol := uatest.Join(t, c, c.AddUser("carol"))
	options := ua.TargetOptions{Strategy: tism.Hold, Mirrors: []keys.Domain{"b.example"}, Quorum: 1}
	hosts(w.Alice, target.Forum, "town", options, w.Bob, carol)
	w.Peering.Cut()
	w.Alice.Deliver("At the first home", "town")
	w.Bob.Deliver("At the mirror", "town")
	carol.Has("town", "At the first home", "At the mirror")
	w.A.Stop()
	w.Bob.Deliver("Later", "town")
	carol.Has("town", "At the first home", "At the mirror", "Later")
}
