"""The page on which a signed-in person sees, corrects and erases what is remembered about them."""
