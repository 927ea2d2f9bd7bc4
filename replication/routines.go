package replication

// hold copies nothing: the list is at the target's home only, and each body at
// its poster's.
type hold struct{}

func (hold) On(e Event) Actions {
	switch {
	case e.Occasion == Posted && e.AtHome:
		return KeepBody
	case e.Occasion == Posted:
		return SendEntry | KeepBody
	case e.Occasion == BodyRequested:
		return FetchBody
	case e.AtHome:
		return KeepList
	case e.Occasion == ListRequested:
		return FetchList
	}
	return DropList
}

// pull is hold with caches: lists and bodies are kept where they are read.
type pull struct{}

func (pull) On(e Event) Actions {
	switch {
	case e.Occasion == BodyRequested:
		return FetchBody | KeepBody
	case e.Occasion == Posted || e.AtHome || e.Readers == 0:
		return hold{}.On(e)
	case e.Occasion == ListRequested || e.Occasion == ReaderCame:
		return FetchList | KeepList
	}
	return KeepList
}

// keep is pull, except that the target's home takes each body from its poster,
// so that what was delivered depends on the poster no longer.
type keep struct{}

func (keep) On(e Event) Actions {
	actions := pull{}.On(e)
	switch {
	case e.Occasion == Posted:
		return actions &^ KeepBody
	case e.Occasion == Received && e.AtHome:
		return actions | KeepBody
	}
	return actions
}
