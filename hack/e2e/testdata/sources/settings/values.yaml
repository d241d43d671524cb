colour: yellow
