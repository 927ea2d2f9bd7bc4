package service

import (
	"testing"

	"example.org/ums/cmd/internal/e2e/disk"
	"example.org/ums/cmd/internal/e2e/rig"
)

func TestReadinessFollowsTheDisk(t *testing.T) {
	s := newSite(t)
	d := disk.New(t)
	s.Dir = d.Adopt(s.Dir)
	s.open()
	s.awaitReadiness("200 ready")

	d.Fill(1 << 20)
	s.awaitReadiness("503 the disk is nearly full")
	s.awaitMetric("ums_ready", 0)
	d.Heal()
	s.awaitReadiness("200 ready")

	d.FailWrites(disk.Always)
	s.Start("user", "add", "alice").Exits(1)
	s.awaitReadiness("503 commits to the store are failing")
	rig.WantContains(t, s.get("/healthz"), "200 alive")
	d.Heal()
	s.awaitReadiness("200 ready")
	s.Stop()
}
