package listing

// MaxPerAccount is the bound in these tests, where hundreds of targets would take too long to make.
const MaxPerAccount = 3

// PerStem is how many short listings, or removals of them, one account then has under one key.
const PerStem = 2

func init() { maxPerAccount, accountShare = MaxPerAccount, PerStem*(overhead+100) }
