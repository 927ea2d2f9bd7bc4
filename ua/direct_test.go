package ua_test

import (
	"testing"

	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

func TestAnUncachedListIsReadFromEveryHome(t *testing.T) {
	w := newWorld(t)
	c := tatest.Start(t, "c.example")
	tatest.Connect(c, w.a)
	tatest.Connect(c, w.b)
	carol := join(t, c, c.AddUser("carol"))
	options := ua.TargetOptions{Strategy: tism.Hold, Mirrors: []keys.Domain{"b.example"}, Quorum: 1}
	w.alice.hosts(target.Forum, "town", options, w.bob, carol)
	w.peering.Cut()
	w.alice.send("At the first home", "town")
	w.bob.send("At the mirror", "town")
	carol.has("town", "At the first home", "At the mirror")
	w.a.Stop()
	w.bob.send("Later", "town")
	carol.has("town", "At the first home", "At the mirror", "Later")
}
