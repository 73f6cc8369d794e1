"""Does this test drive use the vehicle the way the fleet does?"""
