package ta

import (
	"cmp"

	"example.org/ums/ta/journal"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/reports"
)

// Vitals are the figures of an agent that cost next to nothing to read.
type Vitals struct {
	// Free is the room on the store's disk, in bytes. Crowded says that it is less
	// than the Headroom.
	Free, Headroom int64
	Crowded        bool
	// Connections counts the devices and agents that are logged in.
	Connections int
	Messages    []journal.Count
}

// Vitals never waits for the store's writer.
func (a *Agent) Vitals() (v Vitals, err error) {
	v = Vitals{Headroom: a.store.Headroom(), Crowded: a.store.Crowded(), Messages: a.courier.Journal.Counts()}
	if s := a.serving.Load(); s != nil {
		v.Connections = s.bus.Connections()
	}
	v.Free, err = a.store.Free()
	return v, err
}

// Survey is [reports.TakeSurvey].
func (a *Agent) Survey() (reports.Survey, error) { return reports.TakeSurvey(a.store) }

// Probe returns once the store's writer has had a turn, and fails while commits do.
func (a *Agent) Probe() error {
	_, err := store.Do(a.store, store.Probe{})
	return err
}

// SetRoom changes the Quota and the Headroom of the agent's [Config], at any time.
func (a *Agent) SetRoom(quota, headroom int64) {
	a.quota.Store(cmp.Or(quota, DefaultQuota))
	a.store.SetHeadroom(cmp.Or(headroom, DefaultHeadroom))
}
