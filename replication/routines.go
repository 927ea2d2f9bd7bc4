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

// instant is keep, except that the homes push each entry to the agents with a
// reader online. The others catch up when a reader comes.
type instant struct{}

func (instant) On(e Event) Actions {
	actions := keep{}.On(e)
	switch {
	case e.AtHome && e.Occasion == Received:
		return actions | PushEntry
	case e.AtHome || e.Readers == 0 || !e.Online:
		return actions
	case e.Occasion == ReaderCame || e.Occasion == ListRequested || e.Occasion == Tick:
		return actions | Subscribe | FetchList
	}
	return actions
}

// flood is keep, except that all who carry the list exchange it, read or not and
// with the homes up or down, and the bodies follow it.
type flood struct{}

func (flood) On(e Event) Actions {
	actions := keep{}.On(e)
	switch {
	case e.AtHome && e.Occasion == Received:
		return actions | SpreadEntry
	case e.AtHome && e.Occasion == Tick:
		return actions | ExchangeList
	case e.AtHome || e.Readers == 0:
		return actions
	case e.Occasion == Posted:
		return actions | KeepList | SpreadEntry
	case e.Occasion == Received:
		return actions | SpreadEntry | FetchBodies
	case e.Occasion == Tick:
		return actions | FetchList | ExchangeList | FetchBodies
	}
	return actions
}

// popular is pull, except that the homes keep some copies current, bodies and
// all, so that those answer look-ups without asking. [Place] says which.
type popular struct{}

func (popular) On(e Event) Actions {
	actions := pull{}.On(e)
	switch {
	case e.AtHome && e.Occasion == Received:
		return actions | PushEntry
	case e.AtHome && e.Occasion == Tick:
		return actions | PlaceCopies
	case e.AtHome || !e.Asked || e.Occasion == Posted || e.Occasion == BodyRequested:
		return actions
	case e.Occasion == Received:
		return KeepList | FetchBodies
	case e.Occasion == Tick:
		return KeepList | FetchList | FetchBodies | ReportDemand
	}
	return KeepList
}
