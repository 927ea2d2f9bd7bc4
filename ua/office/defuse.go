package office

import "example.org/ums/ua/internal/present"

// Defuse returns a stranger's header with X-Original- before each field that only ums
// may write: its own, and any that would lead an answer into a user's room or group.
func Defuse(header string) string { return present.Defuse(header) }
