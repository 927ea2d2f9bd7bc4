package listing

// MaxPerAccount is the bound in these tests, where hundreds of targets would take too long to make.
const MaxPerAccount = 3

func init() { maxPerAccount = MaxPerAccount }
