package routed

import "example.org/ums/ta/wire"

// ID returns the name under which the account is given what comes after Close.
func (s *Session) ID() wire.Session { return s.id }
