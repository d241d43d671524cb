package cluster

// tune changes kind's defaults where they only cost a small cluster time.
func (c *Config) tune() {}
